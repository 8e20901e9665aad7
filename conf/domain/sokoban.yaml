name: sokoban
_target_: experiments.inputs.levels.sokoban
