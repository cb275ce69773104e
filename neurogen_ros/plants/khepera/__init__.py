"""The simulated Khepera: its arena, the walls near it, its infrared sensors and its body."""
