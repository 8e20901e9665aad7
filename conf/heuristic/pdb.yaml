# Pattern databases. null leaves a choice to the domain.
_target_: heuristics.pdb.pattern_database
partition: null  # a name such as 5-5-5, or lists of tiles
additive: null  # sum the tables, or else take the greatest
reflect: null  # look up the mirror image too
keep_blank: null  # an entry for each cell of the blank
compress: 1  # keep the least of so many entries
