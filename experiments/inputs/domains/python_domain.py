"""`domain=python`: the domain that the function `make_domain` of a user's file returns."""

from pathlib import Path
from typing import Any

from experiments.options import construct, parameters
from search.checking.checks import spot_check
from search.checking.move_checks import declarations, require_attributes
from search.checking.probe import RULES, Fault, Probe
from search.domain import Domain
from search.errors import InputError
from search.user_code.fingerprint import fingerprint
from search.user_code.loading import load_function
from search.user_code.rules_digest import backward_digest, rules_digest

_ENTRY = "make_domain"


def load_domain(file: Path, **keys: Any) -> Domain:
    """`keys` are the parameters of `make_domain`. The identity is ours to set: it follows the code."""
    make = load_function(file, _ENTRY)
    domain = construct(make, keys, "domain.")
    if not isinstance(domain, Domain):
        raise InputError(f"{file}: {_ENTRY} must return a Domain, not {type(domain).__name__}")
    domain.name, domain.identity = file.stem, {"domain": "python"}
    try:
        require_attributes(domain)
        for name in RULES:
            Probe(domain).compile(name)
        declarations(Probe(domain))
    except Fault as fault:
        raise InputError(f"{file}: {fault}") from fault
    rules = rules_digest(domain)
    settings = [f"{key}={keys.get(key, parameter.default)}" for key, parameter in parameters(make).items()]
    domain.identity |= {"rules_digest": rules, "code": fingerprint(make, settings, backward_digest(domain))}
    domain.name = " ".join([file.stem, *settings, f"({rules[:8]})"])
    spot_check(domain)
    return domain
