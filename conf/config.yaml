# Every key, with its default. `hstar STAGE --help` prints these comments.
# A group's options are the files of its folder. One that is left open is chosen by presets/.
defaults:
  - _self_
  - domain: null
  - heuristic: null
  - search: null
  - model: null
  - sampler: null
  - target: null
  - loss: null
  - optimizer: null
  - experiment: null

stage: null  # what to run, if the command names no stage; commas make a chain

domain: {}  # the problem, with keys such as domain.goal or domain.size; by default puzzle8
heuristic: {}  # with keys such as heuristic.partition or heuristic.model; by default the domain's best
search: {}  # with keys such as search.weight or search.width; by default the best for the heuristic
model: {}  # the network, with keys such as model.width or model.learning_rate
sampler: {}  # where training states come from
target: {}  # how they are labelled
loss: {}  # what training minimises
optimizer: {}  # how it does so
experiment: {}  # a file of keys, or of steps

train:  # the budget: train.seconds (180 if neither is given) or train.steps
  seconds: null
  steps: null
  checkpoint_seconds: 10.0
  schedule: linear  # of the learning rate; or cosine, or constant
  warmup_steps: 50
trained:  # trained.model is the model of any learned heuristic that names none; a chain sets it
  model: null
  module: null
retrain: false  # true trains anew in out, and keeps the old model beside the new one

instances: null  # random:N, a file, or a public set such as korf100 or deepcubea
state: null  # one instance, as typed
first: null  # take only the first N instances
shard: null  # I/N takes every Nth instance from the Ith; with -m, all/N makes N jobs
limits:  # for each instance: limits.seconds, limits.nodes, limits.memory_mb
  seconds: null
  nodes: null
  memory_mb: null
depth: null  # the greatest distance to count
label: null  # the run's name in reports
objective: null  # the figure that a sweeper such as Optuna minimises

topic: null  # distances, depth, iterations, weights or cup
runs: runs  # the folder of runs to read
title: null  # of the report; by default it names the heuristics and the domains
baseline: null  # words of the method that the others are compared with
table:  # for a paper: table.columns, table.rows, table.names, table.across, table.intervals, table.width
  columns: null
  rows: null
  names: null
  across: null
  intervals: null
  width: null
only: ""  # run only the steps whose name contains this text
remove: null  # keys from the list, or their beginnings, joined by commas; or all

seed: 0  # of random instances and of training
threads: null  # how many cores to use; by default all, or a job's share of them
device: cpu  # the torch device
out: null  # the folder of the run or sweep; by default one below runs/
overwrite: false  # true replaces the results that lie in out
store: ${user_cache:store}  # the folder of built tables
data_dir: ${user_cache:data}  # the folder of downloaded sets

hydra:
  job:
    name: hstar
  output_subdir: .hydra/composed  # .hydra/config.yaml is hstar's, with the presets filled in
  run:
    dir: .  # these two stand for `out` if they are changed
  sweep:
    dir: .
