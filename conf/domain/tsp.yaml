name: tsp
_target_: experiments.inputs.domains.tsplib.make_tsp
