# Sorting a stack by flipping its top.
_target_: search.domains.pancake.Pancake
size: 10  # pancakes
goal: null  # any state; by default the smallest on top
