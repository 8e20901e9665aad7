"""From the runs under a folder to tables, figures and pages."""
