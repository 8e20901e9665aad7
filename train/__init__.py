"""Training of cost-to-go networks."""
