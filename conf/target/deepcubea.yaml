# One-step backups on random walks alone, by a target network that is renewed only at a low loss.
labels: backup
search_share: 0
refresh_steps: 5000
refresh_loss: 0.05
