name: grid
_target_: experiments.inputs.domains.maps.make_grid
