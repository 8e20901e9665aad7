# One-step backups on random walks alone, by a frozen network that is renewed only at a low loss.
# The threshold must suit the domain: experiment/deepcubea-recipe.yaml has DeepCubeA's own.
_target_: train.targets.value_iteration
horizon: 1  # the moves that a backup looks ahead
refresh_steps: 5000  # between renewals of the frozen network
refresh_loss: 0.05  # if given, it is renewed only when the loss is below this
search_share: 0  # of the states come from searches, unless the sampler says otherwise
search_width: 4  # of the sampler's beams, and of the target's own
walk_length: null  # the longest walk; by default the domain's
