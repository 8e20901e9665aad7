"""What a command's words resolve to, without running it."""

from dataclasses import replace

from experiments.cli.command import Command
from experiments.config.resolver import Resolver


def compose(stage, words=(), **fields):
    [config] = Command([stage], list(words), {}).configs()
    return replace(config, **fields)


def resolve(words, stage="solve"):
    return Resolver.of(compose(stage, words.split()))
