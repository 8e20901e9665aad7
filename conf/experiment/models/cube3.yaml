# @package _global_
# The recipe of the shipped model: hstar train experiment=models/cube3
defaults:
  - override /domain: cube3
  - override /model: tied
  - override /optimizer: whitened
model: {width: 1024, hidden: 64}
optimizer: {rank: 16}
target: {search_share: 0.55, search_width: 16}
train: {steps: 20000}
threads: 1
