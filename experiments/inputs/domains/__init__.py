"""The files that define a domain or hold its instances, a module for each format."""
