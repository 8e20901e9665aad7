# @package _global_
# The recipe of the shipped model: hstar train experiment=models/puzzle8
defaults:
  - override /domain: puzzle8
model: {width: 1024, batch_size: 4096, learning_rate: 0.002}
train: {steps: 8000}
threads: 1
