# Lights Out on a square board.
_target_: search.domains.lights_out.LightsOut
size: ${preset:5}  # the side; a public set brings its own
goal: null  # any state; by default all lights off
