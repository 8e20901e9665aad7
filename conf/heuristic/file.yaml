# A value for each node of a graph, checked for admissibility and consistency.
_target_: experiments.inputs.domains.graphs.read_node_values
path: ???  # CSV node,h
