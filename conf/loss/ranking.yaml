# Squared error, plus a logistic loss on the order of g + h among siblings or in a search's layer.
_target_: train.losses.ranking
weight: 1.0  # of the logistic loss
margin: 0.5  # two states are a pair if their labels' g + h differ by more than this
neighbours: 3  # each state is compared with so many of its group
