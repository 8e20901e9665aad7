# A* with its nodes on disk.
_target_: search.algorithms.external.external
folder: null  # where they lie; by default in the user's cache
