"""Figures as printed by Nirjhar and Chaspari, in "Modeling Gold Standard Moment-to-Moment Ratings of
Perception of Stress from Audio Recordings". They are shown beside ours, marked as quoted, and never used.
"""

from math import nan

import pandas as pd

from raterfuse.report.page.document import ABSENT
from raterfuse.report.runs import LoggedRun

HEAD = "Paper (quoted)"
CAVEAT = (
    "The paper's scores come from stopping on the test clips, and compare with runs of protocol=paper on "
    "its published split."
)
BASELINES = ("mean", "ewe", "dba", "raaw", "selective")
GRID = ("distribution", "initialization", "w_d", "w_a")
Key = str | tuple[str, str, float, float]  # a method's name, or an EM's `GRID`
CHOSEN: Key = ("gaussian", "selective", 6, 2)

OVERVIEW = {
    "Speakers": "53",
    "Clips": "339",
    "Raters": "4",
    "Total duration (h:mm:ss)": "22:28:31",
    "Mean clip length (h:mm:ss)": "0:03:58",
    "Clips for each speaker": "6.4",
    "Mean Spearman rho of a clip": "0.237",
    "Clips of high agreement": "203",
}
CONTRASTS = {  # high agreement, low agreement, t(337)
    "Mean": ((2.484, 0.43), (2.284, 0.45), 4.12),
    "Standard deviation": ((0.394, 0.09), (0.299, 0.05), 10.84),
    "F0 (Hz)": ((151.20, 37.92), (159.43, 37.03), -1.52),
    "F1 (Hz)": ((579.26, 75.32), (596.61, 72.59), -2.10),
    "F2 (Hz)": ((1475.9, 93.9), (1503.8, 77.1), -2.87),
    "F3 (Hz)": ((2367.2, 133.7), (2416.5, 102.4), -3.63),
    "Jitter": ((0.029, 0.005), (0.030, 0.006), -2.29),
    "Shimmer (dB)": ((1.25, 0.17), (1.27, 0.17), -0.78),
    "Loudness peaks a second": ((3.62, 0.40), (3.71, 0.77), -2.19),
}
EXAMPLES = {"TEST08_P044": 0.541, "POST_P037": -0.029}  # Figure 3: each clip's rho
ANOVA, T_TEST, CROWD_T_TEST = "F(4, 95) = 74.488", "t(38) = -3.46", "t(38) = -5.68"

# Table 6: w_d, w_a, then mean and sd for Gaussian-mean, Gaussian-selective, skew-mean and skew-selective.
_TABLE_6 = (
    (4, 0, 0.3216, 0.023, 0.3117, 0.020, 0.2101, 0.023, 0.2239, 0.025),
    (5, 0, 0.3299, 0.025, 0.3231, 0.027, 0.1944, 0.024, 0.2242, 0.028),
    (6, 0, 0.3169, 0.023, 0.3131, 0.034, 0.2197, 0.034, 0.2187, 0.036),
    (0, 1, 0.2978, 0.026, 0.3003, 0.024, 0.2251, 0.026, 0.2332, 0.030),
    (0, 2, 0.2952, 0.019, 0.2837, 0.038, 0.2292, 0.028, 0.2329, 0.024),
    (0, 3, 0.2834, 0.028, 0.2766, 0.042, 0.2408, 0.025, 0.2284, 0.027),
    (4, 1, 0.3178, 0.022, 0.3035, 0.030, 0.2016, 0.027, 0.2273, 0.033),
    (4, 2, 0.3180, 0.029, 0.3113, 0.031, 0.2181, 0.023, 0.2263, 0.037),
    (4, 3, 0.3187, 0.027, 0.3027, 0.031, 0.2062, 0.029, 0.2427, 0.030),
    (5, 1, 0.3168, 0.029, 0.3179, 0.030, 0.2350, 0.020, 0.2341, 0.021),
    (5, 2, 0.3048, 0.024, 0.3131, 0.028, 0.2171, 0.026, 0.2419, 0.036),
    (5, 3, 0.3130, 0.028, 0.3089, 0.024, 0.2312, 0.023, 0.2375, 0.029),
    (6, 1, 0.3049, 0.026, 0.3120, 0.028, 0.1702, 0.022, 0.2117, 0.027),
    (6, 2, 0.3084, 0.015, 0.3320, 0.029, 0.2255, 0.033, 0.2440, 0.023),
    (6, 3, 0.3250, 0.025, 0.3124, 0.020, 0.1810, 0.029, 0.2044, 0.026),
)
_KINDS = [(noise, start) for noise in ("gaussian", "skew_normal") for start in ("mean", "selective")]
CCC: dict[Key, tuple[float, float]] = {
    "mean": (0.2987, 0.031),
    "ewe": (0.2608, 0.020),
    "dba": (0.1610, 0.020),
    "raaw": (0.2659, 0.019),
    "selective": (0.2610, 0.038),
    **{
        (*kind, row[0], row[1]): (row[2 + 2 * index], row[3 + 2 * index])
        for row in _TABLE_6
        for index, kind in enumerate(_KINDS)
    },
}
ASSOCIATION: dict[Key, tuple[float, float]] = {  # with the self-report, with skin conductance
    "mean": (0.1858, 0.1318),
    "ewe": (0.1806, 0.1291),
    "dba": (0.1948, 0.1037),
    "raaw": (0.1809, 0.1324),
    "selective": (0.1670, 0.1389),
    CHOSEN: (0.1905, 0.1929),
}
CROWD = {"R1": (0.2880, 0.019), "R2": (0.1886, 0.021), "R4": (0.2222, 0.016), "R5": (0.2835, 0.019)}
_GREEN_LOADER = "raterfuse.datasets.green.load"
COMPARED = "triplet comparison"  # needs answers that the public files do not hold
GREEN: dict[str, dict[Key, tuple[float, float]]] = {  # MSE, r
    "A": {
        "mean": (0.0338, 0.7816),
        "ewe": (0.0339, 0.7816),
        "dba": (0.0187, 0.8001),
        "raaw": (0.0346, 0.7776),
        "selective": (nan, 0.7723),  # the MSE is illegible in our copy
        "triplet": (0.0364, 0.7762),
        "feature_em": (0.0049, 0.903),
        COMPARED: (0.0013, 0.975),
        ("gaussian", "mean", 0, 2): (0.0186, 0.8389),
    },
    "B": {
        "mean": (0.0084, 0.9540),
        "ewe": (0.0085, 0.9542),
        "dba": (0.0162, 0.8778),
        "raaw": (0.0090, 0.9512),
        "selective": (0.0103, 0.9562),
        "triplet": (0.0101, 0.9594),
        "feature_em": (0.0024, 0.975),
        COMPARED: (0.0029, 0.971),
        ("gaussian", "selective", 0, 1): (0.0078, 0.9648),
    },
}


def add_ccc(table: pd.DataFrame, theirs: list[tuple[float, float]]) -> list[str]:
    """Add the paper's mean and standard deviation to `table`. Returns them with the paper's digits."""
    table[["paper_quoted_ccc_mean", "paper_quoted_ccc_sd"]] = theirs
    return [f"{mean:.4f} \N{PLUS-MINUS SIGN} {sd:.3f}" if sd > 0 else ABSENT for mean, sd in theirs]


def with_caveat(note: str, quoting: bool) -> str:
    return f"{note} {CAVEAT}" if quoting else note


def key(run: LoggedRun) -> Key:
    """The run's key in the paper's tables, or "" if it changed a setting that the paper never varied."""
    if run.ours("em") and not run.changed(*GRID):
        return tuple(run.config["fusion"][name] for name in GRID)
    name = run.choice("fusion")
    return name if run.ours(name) and not run.changed() else ""


def on_verbio(run: LoggedRun) -> bool:
    return run.facts.get("dataset") == "VerBIO" and not run.facts.get("simulated")


def saw_the_truth(run: LoggedRun) -> bool:
    """The one feature of the green data is the truth itself."""
    return run.config["data"].get("_target_") == _GREEN_LOADER and bool(run.facts.get("needs_stimulus"))


def on_green(run: LoggedRun) -> dict[Key, tuple[float, float]]:
    """Table 9 for this run's task, if it ran on the green data at the paper's 1 Hz."""
    data = run.config["data"]
    same = data.get("_target_") == _GREEN_LOADER and data.get("rate_hz") == 1
    return GREEN[data["task"]] if same else {}
