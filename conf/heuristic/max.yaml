name: max
_target_: experiments.components.maximum_of
