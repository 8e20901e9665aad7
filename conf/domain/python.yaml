name: python
_target_: experiments.inputs.python_domain.load_domain
