"""A user's own Python: loading it, telling when it has changed, and reporting its errors."""
