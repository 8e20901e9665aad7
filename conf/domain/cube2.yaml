# The 2x2x2 cube.
_target_: search.domains.cube.Cube
size: 2
metric: qtm  # quarter turns; htm counts a half turn as one move too
goal: null  # any state; by default the solved cube
