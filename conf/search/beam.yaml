name: beam
_target_: search.algorithms.beam.beam
