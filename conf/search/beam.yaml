# Beam search. presets/ has tuned values for the shipped models.
_target_: search.algorithms.beam.beam
width: ${preset:4096}  # states kept in a layer
taper: ${preset:0.0}  # how fast the beam narrows as h falls
margin: ${preset:null}  # keep only states within this of the least f
candidates: null  # moves made for each place in the beam, chosen by action values
patience: null  # layers with no new least h, after which it starts again twice as wide; by default 100
