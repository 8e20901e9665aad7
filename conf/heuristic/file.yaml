name: file
_target_: experiments.inputs.domains.graphs.read_node_values
