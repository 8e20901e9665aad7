"""Readers of what users bring: instances, graphs and the public sets."""
