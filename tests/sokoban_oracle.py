"""Sokoban in plain Python. A position is (the player's square, the boxes'), and a square is x + 100 y."""

from itertools import combinations

STEPS = {"l": -1, "u": -100, "r": 1, "d": 100}


class Board:
    def __init__(self, level):
        self.rows = level.split("|")
        self.walls, self.targets = self._squares("#"), self._squares(".*+")
        self.start = (*self._squares("@+"), self._squares("$*"))

    def _squares(self, symbols):
        return frozenset(
            x + 100 * y
            for y, row in enumerate(self.rows)
            for x, symbol in enumerate(row)
            if symbol in symbols
        )

    def moves(self, position):
        """{letter: the position after it}"""
        (player, boxes), moves = position, {}
        for letter, step in STEPS.items():
            if player + step in boxes:
                if player + 2 * step not in self.walls and player + 2 * step not in boxes:
                    moves[letter.upper()] = player + step, boxes - {player + step} | {player + 2 * step}
            elif player + step not in self.walls:
                moves[letter] = player + step, boxes
        return moves

    def play(self, letters):
        position = self.start
        for letter in letters:
            position = self.moves(position)[letter]
        return position

    def is_solved(self, position):
        return position[1] == self.targets

    def floor(self):
        floor = [self.start[0]]
        for square in floor:
            floor += {square + step for step in STEPS.values()} - self.walls - set(floor)
        return floor

    def positions(self):
        floor = self.floor()
        placings = map(frozenset, combinations(floor, len(self.targets)))
        return [(player, boxes) for boxes in placings for player in floor if player not in boxes]

    def draw(self, position):
        def symbol(square):
            standing = 2 if square == position[0] else square in position[1]
            return "#" if square in self.walls else (".*+" if square in self.targets else " $@")[standing]

        return "|".join(
            "".join(symbol(x + 100 * y) for x in range(len(row))) for y, row in enumerate(self.rows)
        )
