# The symmetric travelling salesman problem.
_target_: experiments.inputs.domains.tsplib.make_tsp
file: null  # a TSPLIB file
size: null  # in place of a file: the cities of random instances
