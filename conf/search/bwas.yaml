# Batched weighted A*. presets/ has tuned values for the shipped models.
_target_: search.algorithms.best_first.bwas
weight: ${preset:10.0}  # in f = g + weight * h; a low one floods a large space if h is poor
batch_size: ${preset:4096}  # nodes expanded at a time
taper: ${preset:0.0}  # how fast the batch shrinks as h falls
margin: ${preset:null}  # take only nodes within weight * margin of the least f
