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
  - domain: {name: cube3}
    without_optima: {metric: htm}  # they count quarter turns
    file: deepcubea-cube3.pkl
    url: https://raw.githubusercontent.com/forestagostinelli/DeepCubeA/919489f14ecbbc80dc1bf1539ac0a462ffaca7c5/data/cube3/test/data_0.pkl
    sha256: f11a2a6bf0cfcca446932ae31fd0898a9474ab354703f792ec3a91f88ff30507
  - domain: {name: lightsout, size: 7}
    file: deepcubea-lightsout7.pkl
    url: https://raw.githubusercontent.com/forestagostinelli/DeepCubeA/919489f14ecbbc80dc1bf1539ac0a462ffaca7c5/data/lightsout7/test/data_0.pkl
    sha256: 726e11f69f710da6d34c8b59024fcf0da5bfa70d9eb993e20d316e9e615530f5
  - &boxoban
    domain: {name: sokoban}
    file: boxoban-test-000.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/test/000.txt
    sha256: 272928a4e7c185fdf84daa523b298750b6ff08703cb0c20d3be7eff93acc5256

# The Boxoban levels of Guez et al. (DeepMind, 2018). Apache licence 2.0. `boxoban` is the file of test levels
# that DeepCubeA used. Of the first ten files of training levels, the last is held out for choosing settings.
boxoban:
  - *boxoban
boxoban-train:
  - domain: {name: sokoban}
    file: boxoban-train-000.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/000.txt
    sha256: 674dda499261deface252c90077ae67181b5c7704c235baf0dd0bd2d16bf072e
  - domain: {name: sokoban}
    file: boxoban-train-001.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/001.txt
    sha256: 5da3fe47340a1ea2683af09e99b31b3d2c3454c29c9d746c3b72d9d78375a869
  - domain: {name: sokoban}
    file: boxoban-train-002.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/002.txt
    sha256: 61dcc62f2c8165f924058534b002eada3ced7a06292010a1271c8ba67d6a0259
  - domain: {name: sokoban}
    file: boxoban-train-003.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/003.txt
    sha256: 397d92b0ea9d8523d3396f8b49be664028e1b4ab5b666ad9f8a5e3f2120a6222
  - domain: {name: sokoban}
    file: boxoban-train-004.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/004.txt
    sha256: 5aae20e99b62d9c04a873de20a8d4d2bfbb0f509026d6c9c11a49fe773c955f4
  - domain: {name: sokoban}
    file: boxoban-train-005.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/005.txt
    sha256: b2b7a762b7ae46e86dfeab84797cb0e8a3c7387a5f66cc9413347e56f8535d7f
  - domain: {name: sokoban}
    file: boxoban-train-006.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/006.txt
    sha256: a91ef95d7eac0c862c2946daf10cd3dcc95233f10171285b8ebc2256648679ed
  - domain: {name: sokoban}
    file: boxoban-train-007.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/007.txt
    sha256: f5547674c26f5235c1c1d95f81ad782795ccd5236034e768425cb759ae288e24
  - domain: {name: sokoban}
    file: boxoban-train-008.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/008.txt
    sha256: 058695f1d5f277d5e5c1f3bcea4346cefac57f6b52802f06ce162d7f53367ebc
boxoban-held-out:
  - domain: {name: sokoban}
    file: boxoban-train-009.txt
    url: https://raw.githubusercontent.com/google-deepmind/boxoban-levels/78011d8c86ad423bfb2e1005012393b4c3c24409/unfiltered/train/009.txt
    sha256: 1ae520b7f24927597f9ca5eeb8829a0cec014468b9561109a634b1a63113245a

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
