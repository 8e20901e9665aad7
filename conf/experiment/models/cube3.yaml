# @package _global_
# The recipe of the shipped model: hstar train experiment=models/cube3
defaults:
  - override /domain: cube3
  - override /optimizer: whitened
model: {width: 1024, hidden: 64}
target: {search_share: 0.55, search_width: 64}
train: {steps: 26000}
threads: 1
