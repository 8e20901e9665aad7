# @package _global_
# The recipe of the shipped model: hstar train experiment=models/puzzle35
defaults:
  - override /domain: puzzle35
  - override /target: horizon
  - override /optimizer: whitened
model: {width: 512, batch_size: 4096}
sampler: {search_width: 4, search_length: 48}
target: {horizon: 2}
train: {steps: 20000}
threads: 1
