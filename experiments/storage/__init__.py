"""What hstar keeps on disk: a run's folder, its results, and the store of tables."""
