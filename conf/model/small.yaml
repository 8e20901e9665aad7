# Small enough to run inside the search kernels. The other keys are those of train.settings.ModelSettings.
kind: small
