# A domain of your own. Further keys are the parameters of its make_domain.
_target_: experiments.inputs.domains.python_domain.load_domain
file: ???  # a Python file
