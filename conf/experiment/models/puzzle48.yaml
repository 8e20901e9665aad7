# @package _global_
# The recipe of the shipped model: hstar train experiment=models/puzzle48
defaults:
  - override /domain: puzzle48
  - override /model: tied
  - override /target: horizon
  - override /optimizer: whitened
model: {width: 1024, batch_size: 4096, weight_decay: 0.05}
optimizer: {rank: 32}
sampler: {search_width: 4, search_length: 64}
target: {horizon: 2}
train: {steps: 28000}
threads: 1
