"""The command line, its stages, the store and the reports."""
