# The greatest of several heuristics.
_target_: heuristics.maximum.maximum
parts: ???  # names, or mappings such as {name: pdb, partition: 4-4}; tiles and cubes have presets
