"""What stands around the loop: threads, the budget, the folder, and the state that a checkpoint holds."""
