"""The models of the gpu and paper presets: in this process, in a worker or on a server."""
