# The instance sets that `instances=NAME` downloads. Each address is fixed to a commit.

# Agostinelli, McAleer, Shmakov and Baldi, "Solving the Rubik's cube with deep reinforcement learning and
# search", Nature Machine Intelligence 1 (2019). MIT licence.
deepcubea:
  - domain: {name: puzzle15, goal: blank_last}
    file: deepcubea-puzzle15.pkl
    url: https://raw.githubusercontent.com/forestagostinelli/DeepCubeA/919489f14ecbbc80dc1bf1539ac0a462ffaca7c5/data/puzzle15/test/data_0.pkl
    sha256: a9893b09be81b0a219dd3704af7a65c444c963a63623dac1a1de2b37372c2e28
  - domain: {name: puzzle24, goal: blank_last}
    file: deepcubea-puzzle24.pkl
    url: https://raw.githubusercontent.com/forestagostinelli/DeepCubeA/919489f14ecbbc80dc1bf1539ac0a462ffaca7c5/data/puzzle24/test/data_0.pkl
    sha256: 2e45038fbf23baef5034a4a8cbec5bfeabe3cca78b2c1ca647055eca4bc8303c
  - domain: {name: puzzle35, goal: blank_last}
    file: deepcubea-puzzle35.pkl
    url: https://raw.githubusercontent.com/forestagostinelli/DeepCubeA/919489f14ecbbc80dc1bf1539ac0a462ffaca7c5/data/puzzle35/test/data_0.pkl
    sha256: 5fc3d44aeb4221ee188deac3b6ed877aa00f28b232c94a1491e172598c2f81e4
  - domain: {name: puzzle48, goal: blank_last}
    file: deepcubea-puzzle48.pkl
    url: https://raw.githubusercontent.com/forestagostinelli/DeepCubeA/919489f14ecbbc80dc1bf1539ac0a462ffaca7c5/data/puzzle48/test/data_0.pkl
    sha256: 38f4a35d9afd3c8957fc583639c2a0ef82da401dc9eacc673d0aa2b28a645c63

# Korf, "Depth-first iterative-deepening: an optimal admissible tree search", Artificial Intelligence 27 (1985).
# The file lacks the optimal lengths. These are Korf's, as transcribed in github.com/farhiongit/15-puzzle.
korf100:
  - domain: {name: puzzle15, goal: blank_first}
    file: korf100.txt
    url: https://raw.githubusercontent.com/RDG0818/BucketAggregation/e53e281c5f253776419f284053e8f670d75b93f4/korf100.txt
    sha256: 125a7a0bcde3a6f9e9dd0f4d56ea465a3fe145af014f0745fd5b27a16dc32c5a
    optimal: [
      57, 55, 59, 56, 56, 52, 52, 50, 46, 59, 57, 45, 46, 59, 62, 42, 66, 55, 46, 52, 54, 59, 49, 54, 52,
      58, 53, 52, 54, 47, 50, 59, 60, 52, 55, 52, 58, 53, 49, 54, 54, 42, 64, 50, 51, 49, 47, 49, 59, 53,
      56, 56, 64, 56, 41, 55, 50, 51, 57, 66, 45, 57, 56, 51, 47, 61, 50, 51, 53, 52, 44, 56, 49, 56, 48,
      57, 54, 53, 42, 57, 53, 62, 49, 55, 44, 45, 52, 65, 54, 50, 57, 57, 46, 53, 50, 49, 44, 54, 57, 54,
    ]

# Korf and Felner, "Disjoint pattern database heuristics", Artificial Intelligence 134 (2002), in the copy that
# Robert Clausecker keeps. BSD-style licence.
korf-felner:
  - domain: {name: puzzle24, goal: blank_first}
    file: korf-felner-24.txt
    url: https://raw.githubusercontent.com/clausecker/24puzzle/5e6b627466ac92cd61bc52225e9bc745ee0624a4/doc/korf.txt
    sha256: 161b04dac44035df331c733405523c27626a099ecb19980c7e7980b37b2f79a0
