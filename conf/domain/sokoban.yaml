name: sokoban
_target_: experiments.inputs.domains.levels.sokoban
