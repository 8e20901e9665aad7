name: smastar
_target_: search.algorithms.sma_star.sma_star
