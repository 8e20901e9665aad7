# Sokoban, counting the player's steps.
_target_: experiments.inputs.domains.levels.sokoban
rows: null  # by default as the levels need, and at least 10
cols: null
levels: null  # an XSB file for training and random:N; by default Boxoban's
