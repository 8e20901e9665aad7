_target_: my_heuristic.untidiness
price: 1.0  # of each cell that is not as in the goal
