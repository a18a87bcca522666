"""Which installed font has a letter, for names in scripts that the usual font lacks."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.ft2font import FT2Font

USUAL = "DejaVu Sans"  # comes with matplotlib, and has the Latin, Greek and Cyrillic letters


def keep_readable(artist: Artist) -> None:
    """Give each text within `artist` the further fonts that its letters need."""
    from matplotlib.text import Text

    for text in artist.findobj(Text):
        needed = {family_of(letter) for letter in text.get_text() if not letter.isascii()}
        if further := sorted(filter(None, needed - {USUAL, *text.get_fontfamily()})):
            text.set_fontfamily([*text.get_fontfamily(), *further])


@cache
def family_of(letter: str) -> str | None:
    """The name of a font that has `letter`, or None if there is none. matplotlib then knows that font."""
    from matplotlib import font_manager

    if font_manager.get_font(font_manager.findfont(USUAL)).get_char_index(ord(letter)):
        return USUAL
    for path, font in _installed():
        if font.get_char_index(ord(letter)):
            _register(path)
            return font.family_name
    return None


@cache
def _installed() -> list[tuple[str, FT2Font]]:
    """Upright fonts, looked up afresh since matplotlib's own list misses those installed after its first use.

    TrueType comes first, because it embeds best in a PDF, and then the font with the most letters.
    """
    from matplotlib.font_manager import findSystemFonts
    from matplotlib.ft2font import FT2Font, StyleFlags

    found = []
    for path in sorted(findSystemFonts()):
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):  # a damaged font, or one that FreeType cannot scale
            continue
        is_placeholder = "lastresort" in font.family_name.lower().replace(" ", "")  # a box for every letter
        if font.scalable and font.style_flags == StyleFlags.NORMAL and not is_placeholder:
            found.append((path, font))
    return sorted(found, key=lambda pair: (not pair[0].lower().endswith(".ttf"), -pair[1].num_glyphs))


@cache
def _register(path: str) -> None:
    from matplotlib.font_manager import fontManager

    fontManager.addfont(path)
