# Paths on a map of cells.
_target_: experiments.inputs.domains.maps.make_grid
file: null  # a .map file; a scenario names its own
moves: 8  # or 4
costs: null  # of cells: a mapping from the map's letters, or a file
goal: null  # a cell
size: null  # in place of a file: the side of a generated map
