"""Many short searches in lock step, from which samplers and targets take states and labels."""
