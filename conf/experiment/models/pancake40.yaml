# @package _global_
# The recipe of the shipped model: hstar train experiment=models/pancake40
defaults:
  - override /domain: pancake
domain: {size: 40}
train: {steps: 3000}
threads: 1
