"""The live page: its server, and what it shows. The node ``viewer`` feeds it."""
