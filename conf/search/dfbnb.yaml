name: dfbnb
_target_: search.algorithms.dfbnb.dfbnb
