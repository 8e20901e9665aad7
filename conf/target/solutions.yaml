# What is left to pay along solutions that the network itself finds by beam search.
labels: solutions
search_share: 0
