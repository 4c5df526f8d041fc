"""The video's objects: where to look, what is there, and who is who. No sentence is judged here."""
