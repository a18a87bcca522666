"""The AffectRank paper's Tables I and II, its Figures 4 to 6, and its tests."""

from collections.abc import Iterator, Sequence

import pandas as pd

from raterfuse.evaluation.rank_tests import FEWEST_CLIPS
from raterfuse.report.comparing.groups import differences, grouped, key_of, spelt
from raterfuse.report.page.document import (
    ABSENT,
    Block,
    Bullets,
    Notice,
    PageTable,
    Section,
    interval,
    number,
    p_value,
    spread,
)
from raterfuse.report.plots.affectrank import LABELS, alpha_plot, example_plot
from raterfuse.report.runs import LoggedRun

_NAME = "affectrank"
_MOST_COLUMNS = 10  # raters in Table I


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    """The fusion method plays no part, so of runs with the same settings the last one counts."""
    latest = {key_of(run.settings("evaluation", _NAME)): run for run in runs if run.has(_NAME)}
    groups = grouped(latest.values(), lambda run: key_of(_besides_window(run)))
    if not groups:
        return []
    if len(groups) == 1:
        return [Section("Ratings against ranks", list(_analysis(groups[0])), meaning=_meaning(groups[0]))]
    names = [spelt(own) for own in differences([_besides_window(group[0]) for group in groups])]
    alpha = pd.concat(
        _joined(group, "alpha").assign(settings=name) for group, name in zip(groups, names, strict=True)
    )
    wide = alpha.pivot_table("alpha", ["settings", "window_s"], "treatment", sort=False).reset_index()
    shown = wide.rename(columns={**LABELS, "settings": "Settings", "window_s": "Window (s)"})
    shown["Window (s)"] = shown["Window (s)"].map("{:g}".format)
    parts = [
        Section(
            name,
            list(_analysis(group)),
            prefix=name if index else "",
            subject=name,
            meaning=_meaning(group),
            folded=index > 0,
        )
        for index, (group, name) in enumerate(zip(groups, names, strict=True))
    ]
    overview = PageTable("ranks-sweep", "Krippendorff's alpha under each setting", wide, shown=shown)
    return [Section("Ratings against ranks", [overview, *parts])]


def _besides_window(run: LoggedRun) -> dict[str, object]:
    return {key: value for key, value in run.settings("evaluation", _NAME).items() if key != "window_s"}


def _meaning(group: Sequence[LoggedRun]) -> str:
    return key_of(_besides_window(group[0]))


def _joined(runs: Sequence[LoggedRun], name: str) -> pd.DataFrame:
    """A table of all the runs' windows. Each window comes from the last run that has it."""
    tables, seen = [], set[float]()
    for run in reversed(runs):
        table = run.need(_NAME, name)
        tables.append(table[~table["window_s"].isin(seen)])
        seen |= set(table["window_s"].dropna())
    return pd.concat(tables).sort_values("window_s", kind="stable", ignore_index=True)


def _analysis(runs: Sequence[LoggedRun]) -> Iterator[Block]:
    alpha, pairs, last = _joined(runs, "alpha"), _joined(runs, "pairs"), runs[-1]
    present, settings = set(alpha["treatment"]), last.settings("evaluation", _NAME)
    yield from _verdict(alpha)
    yield Bullets(
        [f"{LABELS[name]}: {meaning}" for name, meaning in _explanations(settings).items() if name in present]
    )
    if "affectrank" not in present:
        yield Notice("These data have no AffectRank marks. The annotation studio collects them.", "missing")
    yield _table_one(last.need(_NAME, "counts"))
    yield example_plot(last.need(_NAME, "example"))
    yield _table_two(alpha)
    yield _alpha_table(alpha)
    if shown := [name for name in ("ratings", "affectrank", "nominal") if name in present]:
        yield alpha_plot(5, "Agreement with each tool", alpha, pairs, shown)
    if "ranked" in present:
        shown = [name for name in ("ratings", "ranked", "affectrank") if name in present]
        yield alpha_plot(6, "Agreement after turning ratings into ranks", alpha, pairs, shown)
    yield _tests(_joined(runs, "tests"))
    if len(pairs):
        yield Section("Each pair of raters", [_pairs_table(pairs)], folded=True)


def _explanations(settings: dict[str, object]) -> dict[str, str]:
    fate = "a tie" if settings.get("unchanged") == "tie" else "left out"
    unchanged = f"A window without a change is {fate}."
    return {
        "ratings": "each rater's mean in a window, compared at the interval level.",
        "ranked": f"whether that mean rose or fell by more than {settings.get('margin')} "
        f"since the window before. {unchanged}",
        "affectrank": "the change in the sum of +1 and -1 marks since the window before, "
        f"at the ordinal level. {unchanged}",
        "nominal": "the direction of that change on the plane, as one of eight classes with no order.",
    }


def _verdict(alpha: pd.DataFrame) -> Iterator[Block]:
    means = alpha.groupby("treatment", sort=False)["alpha"].mean().dropna().sort_values(ascending=False)
    if len(means):
        ranking = ", ".join(f"{number(value, 2)} for {LABELS[name]}" for name, value in means.items())
        yield Notice(f"Krippendorff's alpha, averaged over the windows, is {ranking}.", "finding")


def _table_one(counts: pd.DataFrame) -> PageTable:
    columns: dict[str, pd.Series] = {}
    for kind, own in counts.groupby("kind", sort=False):
        by_clip = own[(own["count"] > 0) | (kind == "marks")].groupby("clip", sort=False)["count"]
        if kind == "marks" and own["rater"].nunique() <= _MOST_COLUMNS:
            each = own.pivot(index="clip", columns="rater", values="count")
            columns |= {f"Marks: {rater}": each[rater] for rater in each}
        else:
            columns |= {
                f"Raters with {kind}": by_clip.size(),
                f"{kind.capitalize()} a rater": by_clip.median(),
            }
    shown = pd.DataFrame(columns, dtype=float).rename_axis("Clip").reset_index()
    note = "A figure for a rater is the median. The CSV file has the count of every rater."
    return PageTable(
        "ranks-table-1", "AffectRank Table I. Number of annotations", counts, shown=shown, digits=0, note=note
    )


def _table_two(alpha: pd.DataFrame) -> PageTable:
    sizes = alpha[["treatment", "window_s", "windows", "points"]]
    cells = sizes.assign(text=sizes["windows"].astype(str) + " (" + sizes["points"].astype(str) + ")")
    note = "Windows in which two or more raters have a data point, and in brackets their data points."
    shown = _by_window(cells, ["treatment"], "text")
    return PageTable(
        "ranks-table-2",
        "AffectRank Table II. Sample sizes for Krippendorff's alpha",
        sizes,
        shown=shown,
        note=note,
    )


def _alpha_table(alpha: pd.DataFrame) -> PageTable:
    shown = pd.DataFrame(
        {
            "Treatment": LABELS[row.treatment],
            "Window (s)": f"{row.window_s:g}",
            "Alpha": row.alpha,
            "95% interval": interval(row.lower, row.upper),
            "Chance, 95%": row.chance_95,
            "Within clips": spread(row.clip_mean, row.clip_sd),
            "Cronbach": row.cronbach,
        }
        for row in alpha.itertuples()
    )
    note = (
        "Alpha is over all clips joined, as in the paper, "
        "so for ratings it also rewards agreeing on a clip's level. "
        "Within clips is the mean and standard deviation of each clip's own alpha."
    )
    return PageTable("ranks-alpha", "Krippendorff's alpha over all raters", alpha, shown=shown, note=note)


def _tests(tests: pd.DataFrame) -> PageTable:
    shown = pd.DataFrame(
        {
            "Test": tests["test"],
            "Compares": tests["compares"],
            "Window (s)": [ABSENT if pd.isna(window) else f"{window:g}" for window in tests["window_s"]],
            "Over": tests["n"].astype(str) + " " + tests["unit"],
            "Statistic": tests["statistic"],
            "p": tests["p"].map(p_value),
            "Median difference": tests["difference"],
        }
    )
    note = (
        "Wilcoxon, Kruskal-Wallis and Friedman compare alphas. Kendall's tau compares the panel's changes. "
        f"Windows are not independent, nor are pairs of raters (used with fewer than {FEWEST_CLIPS} clips), "
        "so p is too small there. With five clips, Wilcoxon's p cannot fall below 0.0625."
    )
    return PageTable("ranks-tests", "Rank tests", tests, shown=shown, note=note)


def _pairs_table(pairs: pd.DataFrame) -> PageTable:
    first = pairs[["rater", "other"]].drop_duplicates()[:45].merge(pairs)
    cells = first.assign(text=[spread(*row) for row in zip(first["alpha"], first["clip_sd"], strict=True)])
    note = "With the standard deviation over clips. At most 45 pairs are shown; the CSV file has them all."
    shown = _by_window(cells, ["rater", "other", "treatment"], "text")
    return PageTable("ranks-pairs", "Krippendorff's alpha for each pair", pairs, shown=shown, note=note)


def _by_window(cells: pd.DataFrame, index: list[str], column: str) -> pd.DataFrame:
    named = cells.assign(treatment=cells["treatment"].map(LABELS))
    wide = named.pivot_table(column, index, "window_s", aggfunc="first", sort=False)
    return (
        wide.rename(columns="{:g} s".format).rename_axis([name.capitalize() for name in index]).reset_index()
    )
