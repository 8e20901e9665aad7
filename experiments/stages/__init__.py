"""The stages. Each is the function `run(config)` in the module of its name."""
