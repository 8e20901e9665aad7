"""h against true distance, for TensorBoard. Importing matplotlib would be a good part of a short run."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from search.domain import Array
from train.validation import banded

# TensorBoard's cards show it at half this size, hence the large letters and thick lines.
_SIZE, _LEFT, _TOP, _WIDTH, _HEIGHT = (600, 420), 72, 36, 510, 320
_GRID, _DOTS, _MEAN = "#e4e4e4", (31, 119, 180, 70), "#d95f02"


def h_against_distance(distances: Array, values: Array) -> Array:
    """(height, width, 3) bytes. Both axes have one range, so exact values lie on the diagonal."""
    top = 1.05 * max(distances.max(), values.max(), 1e-9)
    image = Image.new("RGB", _SIZE, "white")
    draw, font = ImageDraw.Draw(image, "RGBA"), ImageFont.load_default(26)

    def place(distance: float, h: float) -> tuple[float, float]:
        return _LEFT + _WIDTH * distance / top, _TOP + _HEIGHT * (1 - h / top)

    unit = 10.0 ** math.floor(math.log10(top / 6))
    for tick in np.arange(0, top, next(unit * n for n in (1, 2, 5, 10, 20) if top / (unit * n) <= 6)):
        x, y = place(tick, tick)
        draw.line([place(tick, 0), place(tick, top)], _GRID, 2)
        draw.line([place(0, tick), place(top, tick)], _GRID, 2)
        draw.text((x, _TOP + _HEIGHT + 4), f"{tick:g}", "black", font, "ma")
        draw.text((_LEFT - 8, y), f"{tick:g}", "black", font, "rm")
    draw.text((_LEFT + _WIDTH / 2, _SIZE[1] - 2), "true distance", "black", font, "md")
    draw.text((_LEFT - 8, 0), "h", "black", font, "ra")
    for x, text, colour in ((230, "a state", _DOTS[:3]), (360, "mean", _MEAN), (520, "exact", "black")):
        draw.text((x, 0), text, colour, font)
    for x, y in map(place, distances.tolist(), values.tolist()):
        draw.ellipse((x - 4, y - 4, x + 4, y + 4), _DOTS)
    draw.line([place(0, 0), place(top, top)], "black", 2)
    bands = banded(distances, 16)
    means = [place(distances[bands == at].mean(), values[bands == at].mean()) for at in np.unique(bands)]
    draw.line(means, _MEAN, 4)
    return np.asarray(image)
