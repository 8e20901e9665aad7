name: cube3
_target_: search.domains.cube.Cube
size: 3
