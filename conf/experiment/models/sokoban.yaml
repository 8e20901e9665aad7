# @package _global_
# The recipe of the shipped model: hstar train experiment=models/sokoban
defaults:
  - override /domain: sokoban
  - override /sampler: new_levels
  - override /target: exact
  - override /loss: huber
model: {features: true, hidden: 64, learning_rate: 0.002}
train: {steps: 10000}
threads: 1
