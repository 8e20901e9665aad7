"""Problems and search engines, on numpy and numba alone."""
