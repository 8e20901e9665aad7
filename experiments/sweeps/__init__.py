"""Sweeps and chains of stages: their jobs, and the processes that run them."""
