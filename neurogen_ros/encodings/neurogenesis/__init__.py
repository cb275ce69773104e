"""Michel's artificial neurogenesis: a chromosome grows a network on a hexagonal torus."""
