"""The data types, and the conventions that hold everywhere.

- Arrays are float64 and read-only. NaN means not rated, or not measured.
- Times, windows and lags are in seconds. A positive lag is a late rater.
- Sample ``i`` is the mean over ``[start_s + i / rate_hz, start_s + (i + 1) / rate_hz)``.
- A gold standard is on the raters' own scale, and on the clock of its clip.
"""

from raterfuse.ratings.clips import Clips, Corpus, Ratings, as_corpus, panel, row_names, with_stimulus
from raterfuse.ratings.comparisons import Comparisons
from raterfuse.ratings.gold import Gold, Golds, shift_note
from raterfuse.ratings.sampled import Array, Sampled, Signal, as_numbers

__all__ = [
    "Array",
    "Clips",
    "Comparisons",
    "Corpus",
    "Gold",
    "Golds",
    "Ratings",
    "Sampled",
    "Signal",
    "as_corpus",
    "as_numbers",
    "panel",
    "row_names",
    "shift_note",
    "with_stimulus",
]
