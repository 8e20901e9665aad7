name: permutation
_target_: experiments.inputs.domains.permutations.read_puzzle
