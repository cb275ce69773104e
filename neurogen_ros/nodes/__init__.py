"""The only code that imports ROS: thin nodes, and the two ways of starting them."""
