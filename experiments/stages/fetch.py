"""Download public instance sets for use offline: all of them, or those of `instances` and `domain`."""

from experiments.config import Config
from experiments.config.resolver import Resolver
from experiments.inputs.public import SETS, download, sources_for
from experiments.options import unknown
from experiments.terminal import say


def run(config: Config) -> None:
    name = config.instances
    if name is None:
        sources = [source for group in SETS.values() for source in group]
        sources = [s for s in sources if config.domain.get("name") in (None, s["domain"]["name"])]
    elif name not in SETS:
        raise unknown("instance set", name, SETS)
    else:
        sources = sources_for(name, Resolver.of(config).domain) if config.domain else SETS[name]
    if not sources:
        say(f"No public set is for domain={config.domain['name']}.")
    for source in {source["file"]: source for source in sources}.values():
        say(str(download(source, config.data_dir)))
