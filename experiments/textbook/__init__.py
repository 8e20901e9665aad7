"""The classic tables and pictures of heuristic search, each measured afresh."""
