name: python
_target_: experiments.inputs.domains.python_domain.load_domain
