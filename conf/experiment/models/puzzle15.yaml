# @package _global_
# The recipe of the shipped model: hstar train experiment=models/puzzle15
defaults:
  - override /domain: puzzle15
model: {width: 512, batch_size: 4096, learning_rate: 0.002}
train: {steps: 20000}
threads: 1
