# Exact distances, for spaces small enough to have them, or from a sampler that knows them.
_target_: train.targets.exact
refresh_steps: 8  # between renewals of the frozen network
refresh_loss: null  # if given, it is renewed only when the loss is below this
search_share: 0  # of the states come from searches, unless the sampler says otherwise
search_width: 4  # of the sampler's beams, and of the target's own
walk_length: null  # the longest walk; by default the domain's
