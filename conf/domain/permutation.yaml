name: permutation
_target_: experiments.inputs.permutations.read_puzzle
