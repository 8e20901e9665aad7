# @package _global_
# The recipe of the shipped model: hstar train experiment=models/puzzle24
defaults:
  - override /domain: puzzle24
  - override /target: horizon
  - override /optimizer: whitened
model: {width: 1024, batch_size: 4096}
sampler: {search_width: 4, search_length: 32}
target: {horizon: 2}
train: {steps: 28000}
threads: 1
