name: tsp
_target_: experiments.inputs.tsplib.make_tsp
