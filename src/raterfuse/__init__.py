"""One gold standard from several raters' moment-to-moment ratings.

Names load on first use, so that ``import raterfuse`` costs nothing.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raterfuse.agreement.correlation import mean_ccc as mean_ccc
    from raterfuse.agreement.correlation import mean_spearman as mean_spearman
    from raterfuse.agreement.differential import (
        signed_differential_agreement as signed_differential_agreement,
    )
    from raterfuse.agreement.icc import cronbach_alpha as cronbach_alpha
    from raterfuse.agreement.icc import icc as icc
    from raterfuse.agreement.krippendorff import krippendorff_alpha as krippendorff_alpha
    from raterfuse.agreement.summary import measure_agreement as measure_agreement
    from raterfuse.checking.assignment import assign as assign
    from raterfuse.checking.checkup import check as check
    from raterfuse.datasets.files import read as read
    from raterfuse.errors import InputError as InputError
    from raterfuse.fusion import fuse as fuse
    from raterfuse.fusion.consensus import Consensus as Consensus
    from raterfuse.fusion.em import EM as EM
    from raterfuse.metrics import ccc as ccc
    from raterfuse.prediction.applying import predict as predict
    from raterfuse.ratings import Clips as Clips
    from raterfuse.ratings import Comparisons as Comparisons
    from raterfuse.ratings import Corpus as Corpus
    from raterfuse.ratings import Gold as Gold
    from raterfuse.ratings import Golds as Golds
    from raterfuse.ratings import Ratings as Ratings
    from raterfuse.ratings import Signal as Signal
    from raterfuse.storage.fits import load_fit as load_fit
    from raterfuse.storage.fits import save_fit as save_fit

_HOMES = {
    "Clips": "ratings",
    "Comparisons": "ratings",
    "Consensus": "fusion.consensus",
    "Corpus": "ratings",
    "EM": "fusion.em",
    "Gold": "ratings",
    "Golds": "ratings",
    "InputError": "errors",
    "Ratings": "ratings",
    "Signal": "ratings",
    "assign": "checking.assignment",
    "ccc": "metrics",
    "check": "checking.checkup",
    "cronbach_alpha": "agreement.icc",
    "fuse": "fusion",
    "icc": "agreement.icc",
    "krippendorff_alpha": "agreement.krippendorff",
    "load_fit": "storage.fits",
    "mean_ccc": "agreement.correlation",
    "mean_spearman": "agreement.correlation",
    "measure_agreement": "agreement.summary",
    "predict": "prediction.applying",
    "read": "datasets.files",
    "save_fit": "storage.fits",
    "signed_differential_agreement": "agreement.differential",
}
_TAKE_A_CORPUS = ("assign", "check", "fuse", "measure_agreement")
_STATISTICS = (
    "cronbach_alpha",
    "icc",
    "krippendorff_alpha",
    "mean_ccc",
    "mean_spearman",
    "signed_differential_agreement",
)
__all__ = list(_HOMES)


@cache
def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'raterfuse' has no attribute {name!r}")
    found = getattr(import_module(f"raterfuse.{_HOMES[name]}"), name)
    if name in _STATISTICS or name in _TAKE_A_CORPUS:
        from raterfuse.api import naming_camps, reading_first

        found = naming_camps(found) if name == "fuse" else found
        found = reading_first(found, statistic=name in _STATISTICS)
    return found


def __dir__() -> list[str]:
    return list(_HOMES)
