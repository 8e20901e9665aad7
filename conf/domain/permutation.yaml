# A puzzle whose moves are fixed permutations.
_target_: experiments.inputs.domains.permutations.read_puzzle
file: ???  # YAML with the goal and the generators
goal: null  # any state; by default the file's
