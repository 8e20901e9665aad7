# @package _global_
# The recipe of the shipped model: hstar train experiment=models/cube2
defaults:
  - override /domain: cube2
  - override /optimizer: whitened
train: {steps: 8000}
threads: 1
