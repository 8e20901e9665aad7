name: grid
_target_: experiments.inputs.maps.make_grid
