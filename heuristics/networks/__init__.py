"""Cost-to-go networks: their torch modules, their files, and their compiled forward pass."""
