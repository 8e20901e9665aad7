# The cost of the random walk that led to the state: an upper bound that needs no network.
labels: walk_length
search_share: 0
