"""From a file, a name or a frame to a Dataset."""
