_target_: my_search.lrta_star
most_moves: 10000  # then it gives up
