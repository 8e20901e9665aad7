"""The small network: `module.py` trains in torch, and `compiled.py` runs inside a search."""
