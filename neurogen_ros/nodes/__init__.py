"""The only code that imports ROS: ``messages``, ``starting``, and the ``roles`` of the nodes."""
