# Backups over the frontier of a short beam search from each state.
labels: backup
horizon: 3
search_width: 2
