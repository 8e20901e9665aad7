"""A user's own domain: the one that `make_domain` of their file returns, and the identity of any."""

from functools import cached_property
from pathlib import Path
from typing import Any

from experiments.options import construct
from search.checking.checks import spot_check
from search.checking.move_checks import declarations, require_attributes
from search.checking.probe import RULES, Fault, Probe
from search.compiler.frozen import frozen_values
from search.domain import Domain
from search.errors import InputError
from search.support.signatures import parameters
from search.user_code.errors import users_code
from search.user_code.fingerprint import fingerprint, is_own
from search.user_code.loading import load_function
from search.user_code.rules_digest import backward_digest, rules_digest

_ENTRY = "make_domain"
_checked: set[str] = set()


def load_domain(file: Path, **keys: Any) -> Domain:
    """`keys` are the parameters of `make_domain`."""
    make = load_function(file, _ENTRY)
    domain = construct(make, keys, "domain.")
    if not isinstance(domain, Domain):
        raise InputError(f"{file}: {_ENTRY} must return a Domain, not {type(domain).__name__}")
    domain.name, domain.identity = file.stem, {"domain": "python"}
    _require_form(domain, str(file))
    domain.identity["rules_digest"] = rules = rules_digest(domain)
    settings = [f"{key}={keys.get(key, parameter.default)}" for key, parameter in parameters(make).items()]
    domain.name = " ".join([file.stem, *settings, f"({rules[:8]})"])
    return identified(domain)


def identified(domain: Domain) -> Domain:
    """If it has code of the user's, its identity follows that code and its data, and it is spot-checked."""
    hooks = tuple(vars(getattr(domain, "rules", domain)).values())
    is_marked = "rules_digest" in getattr(domain, "identity", {})
    if not (is_marked or is_own(type(domain)) or users_code(frozen_values(hooks, set()))):
        return domain
    _require_form(domain, type(domain).__name__)
    # What is worked out on demand follows from the rest.
    derived = {
        name for name in vars(domain) if isinstance(getattr(type(domain), name, None), cached_property)
    }
    content = {
        name: part for name, part in vars(domain).items() if name not in {*derived, "name", "identity"}
    }
    content |= {"data": domain.data}
    code = fingerprint(type(domain), sorted(content.items()), backward_digest(domain))
    if code != domain.identity.get("code"):
        domain.identity = domain.identity | {"rules_digest": rules_digest(domain), "code": code}
    if code not in _checked:
        spot_check(domain)
        _checked.add(code)
    return domain


def _require_form(domain: Domain, origin: str) -> None:
    try:
        require_attributes(domain)
        for name in RULES:
            Probe(domain).compile(name)
        declarations(Probe(domain))
    except Fault as fault:
        raise InputError(f"{origin}: {fault}") from fault
