name: external
_target_: search.algorithms.external.external
