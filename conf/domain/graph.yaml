name: graph
_target_: experiments.inputs.graphs.read_graph
