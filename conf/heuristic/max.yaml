name: max
_target_: experiments.config.components.maximum_of
