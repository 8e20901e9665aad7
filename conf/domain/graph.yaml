# A graph with costs.
_target_: experiments.inputs.domains.graphs.make_graph
file: null  # edges as a table from,to,cost or as bare columns, or a DIMACS file
goal: null  # a node's name
coordinates: null  # a file of node,x,y, for heuristic=euclidean
size: null  # in place of a file: the nodes of a generated graph
directed: true  # false makes each edge two-way
