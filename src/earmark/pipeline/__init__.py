"""The scene, the candidate generators and the order of the stages."""
