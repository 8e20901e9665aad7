# What a command gets for the choices that it leaves open. The file named after the `domain` of the domain's
# identity comes before this one. In each group the first line wins
#   - whose `when` holds: of the domain's identity and the heuristic's name (a list means any of these);
#     `partitions: true` holds if the domain names a partition for pattern databases, and `projects: true`
#     if it has a projection for them;
#     `named: false` holds only if the command names no option of the group,
#   - whose name is the one asked for, if one is, and
#   - whose target has every key that was given, so `search.weight=2` alone finds A*.
# A line's keys replace those that the option's file gives as ${preset:DEFAULT}, or any if the command names
# no option. `solve` prints the `note` of a search's line.
domain:
  - {name: puzzle8}

heuristic:
  - {name: bound}
  - {name: pdb}
  - {name: learned}
  - {name: file}
  - {name: max}

search:
  - {name: bwas, when: {heuristic: learned}}
  - {name: astar}
  - {name: beam}
  - {name: idastar}
  - {name: focal}
  - {name: anytime}
  - {name: bwas}

model: [{name: small}, {name: own}]
sampler: [{name: mixture}, {name: file}]
target: [{name: value_iteration}, {name: limited_horizon}]
loss: [{name: mse}, {name: huber}, {name: pinball}, {name: ranking}]
optimizer: [{name: adam}]
