"""The models behind the protocols. Only this package imports torch, transformers or OpenVINO."""
