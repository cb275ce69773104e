"""The nodes themselves: thin adapters between ROS and the rest of the package."""
