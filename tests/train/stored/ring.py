from search.domains.puzzle import Puzzle


def apply(state, action):
    state[0] = (state[0] + (1 if action == 0 else 6)) % 7


def make_domain():
    return Puzzle(goal=[0], values=7, moves=2, inverse=[1, 0], apply=apply, walk_length=8)
