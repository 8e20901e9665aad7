name: rbfs
_target_: search.algorithms.rbfs.rbfs
