"""Planning, starting and ending the processes of a command, with or without ``ros2 launch``."""
