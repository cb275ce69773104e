"""The one kind of network that every encoding makes, and the kernels that run it."""
