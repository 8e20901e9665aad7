_target_: my_sampler.near_goal
mean_moves: 30.0  # of a scramble
