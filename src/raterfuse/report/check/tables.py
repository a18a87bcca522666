"""The check's tables as people see them, on the page and in the terminal."""

import numpy as np
import pandas as pd

from raterfuse.agreement.summary import STATISTICS
from raterfuse.checking.checkup import Checkup
from raterfuse.checking.flags import FLAGS
from raterfuse.report.page.document import ABSENT, interval, number

FEW_RATERS = 12  # up to this many, every rater is shown at once


def statistics_shown(checkup: Checkup) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Statistic": STATISTICS[name],
            "Value": number(found.value),
            "95% interval": interval(found.lower, found.upper),
            "Chance": number(found.chance),
            "Chance, 95%": number(found.chance_95),
            "p": number(found.p),
        }
        for name, found in checkup.agreement.overall.items()
    )


def raters_in_order(checkup: Checkup) -> pd.DataFrame:
    """A large panel starts with its flagged raters, by flag, and then those who follow the others least."""
    raters = checkup.cards.raters
    if len(raters) <= FEW_RATERS:
        return raters
    return raters.sort_values([*FLAGS, "r"], ascending=[False] * len(FLAGS) + [True], kind="stable")


def raters_shown(checkup: Checkup) -> pd.DataFrame:
    raters = raters_in_order(checkup)

    def column(name: str, digits: int, sign: str = "") -> list[str]:
        return [number(value, digits, sign) for value in raters[name]]

    camps = {"Camp": [ABSENT if pd.isna(camp) else str(camp) for camp in raters["camp"]]}
    return pd.DataFrame(
        {
            "Rater": list(raters["rater"]),
            "Flags": list(raters["flags"]),
            **(camps if checkup.camps.members else {}),
            "Clips": list(raters["clips"]),
            "r": column("r", 2),
            "Lag (s)": column("lag_s", 2, "+"),
            "Gain": column("gain", 2),
            "Bias": column("bias", 2, "+"),
            "Noise": column("noise", 2),
            "Idle": [ABSENT if np.isnan(share) else f"{share:.0%}" for share in raters["idle_share"]],
            "Reliability change if left out": column("reliability_change", 3, "+"),
        }
    )
