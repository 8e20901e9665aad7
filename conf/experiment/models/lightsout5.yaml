# @package _global_
# The recipe of the shipped model: hstar train experiment=models/lightsout5
defaults:
  - override /domain: lightsout
  - override /target: walk_length
model: {width: 512, hidden: 128, batch_size: 1024, learning_rate: 0.01}
target: {walk_length: 12}
train: {steps: 6000}
threads: 1
