name: graph
_target_: experiments.inputs.graphs.make_graph
