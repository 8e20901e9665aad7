# Exact distances, for spaces small enough to have them.
labels: exact
search_share: 0
