import gc

# With torch and numba loaded, Python's frequent collections take a twentieth of the tests' time.
gc.set_threshold(200_000, 20, 20)
