name: graph
_target_: experiments.inputs.domains.graphs.make_graph
