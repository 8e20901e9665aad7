name: cube2
_target_: search.domains.cube.Cube
size: 2
