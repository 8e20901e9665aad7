name: held_karp
_target_: heuristics.spanning_trees.held_karp
