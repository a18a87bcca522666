"""The colours of every page and figure.

A rater's colour follows from their name alone, so it is the same in every clip, command and notebook, whoever
else is on the panel. Where two raters in one picture have like colours, `dashes` tells them apart.
"""

import math
import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

# For what is not a rater: Okabe and Ito's colours, which suit colour-blind readers, and three more.
SERIES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b4c9a", "#8c6d31", "#777777")
INK, MUTED, FAINT = "#1c2430", "#66707d", "#dde1e6"
GOOD, BAD = SERIES[0], SERIES[5]

Dash = tuple[int, ...]  # lengths of ink and gap, in line widths; () is a solid line
_DASHES: tuple[Dash, ...] = ((), (5, 2), (1, 2), (6, 2, 1, 2), (11, 3), (6, 2, 1, 2, 1, 2))

# Rater colours are points in Oklab, a space in which equal distances look equally different.
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))  # successive turns by it never come back to one hue
_LIGHTNESS = (0.50, 0.74, 0.62)
_CHROMA = 0.15
_ALIKE = 0.13  # thin lines whose colours are nearer than this are easily confused
_OKLAB_TO_CONES = np.array([[1, 0.396338, 0.215804], [1, -0.105561, -0.063854], [1, -0.089484, -1.291486]])
_CONES_TO_RGB = np.array(
    [[4.076742, -3.307712, 0.230970], [-1.268438, 2.609757, -0.341319], [-0.004196, -0.703419, 1.707615]]
)
_LAST_NUMBER = re.compile(r"(?<![0-9])([0-9]{1,9})([^0-9]*)$")
_LAST_LETTER = re.compile(r"(?<![A-Za-z])[A-Za-z]$")


@lru_cache(maxsize=4096)
def colour(rater: str) -> str:
    """The rater's colour as ``#rrggbb``. Names that count up, such as R1, R2 or a, b, lie far apart.

    >>> colour("R1") == colour("R1") != colour("R2")
    True
    """
    linear = (_CONES_TO_RGB @ (_OKLAB_TO_CONES @ _oklab(rater)) ** 3).clip(0, 1)
    srgb = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in srgb)


def dashes(raters: Sequence[str]) -> list[Dash]:
    """A dash pattern for each of the raters in one picture. It is solid unless another has a like colour."""
    return list(_dashes(tuple(raters)))


@lru_cache(maxsize=64)
def _dashes(raters: tuple[str, ...]) -> tuple[Dash, ...]:
    names = sorted(raters)
    points = np.array([_oklab(name) for name in names])
    # For each pattern and rater: how near the nearest colour is that has the pattern already.
    nearest = np.full((len(_DASHES), len(names)), _ALIKE)
    chosen = {}
    for index, name in enumerate(names):
        pattern = int(nearest[:, index].argmax())
        nearest[pattern] = np.minimum(nearest[pattern], np.linalg.norm(points - points[index], axis=1))
        chosen[name] = _DASHES[pattern]
    return tuple(chosen[name] for name in raters)


@lru_cache(maxsize=4096)
def _oklab(rater: str) -> tuple[float, float, float]:
    stem, count = rater, 0
    if number := _LAST_NUMBER.search(rater):
        stem, count = rater[: number.start()] + number[2], int(number[1])
    elif _LAST_LETTER.search(rater):
        stem, count = rater[:-1], ord(rater[-1])
    place = zlib.crc32(stem.encode(errors="replace")) + count
    hue = place * _GOLDEN_ANGLE
    return _LIGHTNESS[place % len(_LIGHTNESS)], _CHROMA * math.cos(hue), _CHROMA * math.sin(hue)
