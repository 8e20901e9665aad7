# A network that DeepCubeA's own code trained. It is not admissible.
_target_: heuristics.deepcubea.deepcubea
path: ???  # its model_state_dict.pt, or the folder of that file
