"""The simulated Khepera-like robot: its body, its sensors, and the walls and lamps around it."""
