# Simplified memory-bounded A*.
_target_: search.algorithms.sma_star.sma_star
nodes: null  # the most that it holds; by default what limits.memory_mb allows
