_target_: my_loss.cautious
penalty: 3.0  # how many times more an overestimate costs
