"""The work of `solve` and `evaluate`: many searches at once, and a heuristic's errors."""
