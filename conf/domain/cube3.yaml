# The 3x3x3 cube.
_target_: search.domains.cube.Cube
size: 3
metric: qtm  # quarter turns; htm counts a half turn as one move too
goal: null  # any state; by default the solved cube
