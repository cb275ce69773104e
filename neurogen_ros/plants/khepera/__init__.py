"""The simulated Khepera-like robot: the walls near it, its infrared sensors and its body."""
