# One-step backups on states from random walks and narrow beam searches. The keys are those of
# train.settings.TargetSettings.
labels: backup
