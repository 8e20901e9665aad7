name: file
_target_: experiments.inputs.graphs.read_node_values
