name: pancake
_target_: search.domains.pancake.Pancake
size: 10
