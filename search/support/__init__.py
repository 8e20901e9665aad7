"""Files, the machine, progress and provenance."""
