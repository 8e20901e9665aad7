# The least of a move's cost plus the frozen network's value of the state that it leads to.
_target_: train.targets.value_iteration
horizon: 1  # the moves that a backup looks ahead
refresh_steps: 8  # between renewals of the frozen network
refresh_loss: null  # if given, it is renewed only when the loss is below this
search_share: 0.5  # of the states come from searches, unless the sampler says otherwise
search_width: 4  # of the sampler's beams, and of the target's own
walk_length: null  # the longest walk; by default the domain's
