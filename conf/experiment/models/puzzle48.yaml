# @package _global_
# The recipe of the shipped model: hstar train experiment=models/puzzle48
defaults:
  - override /domain: puzzle48
  - override /target: horizon
  - override /optimizer: whitened
model: {width: 512, batch_size: 4096}
sampler: {search_width: 4, search_length: 96}
target: {horizon: 2}
train: {steps: 26000}
threads: 1
