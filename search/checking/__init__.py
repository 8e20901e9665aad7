"""Testing a domain, or a heuristic, against its contract."""
