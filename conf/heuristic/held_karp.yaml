# Tours: Held and Karp's bound, from spanning trees with penalties.
_target_: heuristics.spanning_trees.held_karp
rounds: 100  # of improving the penalties
