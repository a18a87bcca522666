"""Structure and content decide before names do, and what they leave open is asked."""

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from raterfuse.datasets import files
from tests.support import layouts
from tests.support.samples import panel, put

nan = np.nan
TIME = np.arange(120)
TRIO = ("ana", "ben", "cy")


def table(names=TRIO, seed=0, samples=120, **more):
    columns = dict(zip(names, panel(seed, len(names), samples), strict=True))
    return pd.DataFrame({"time": np.arange(samples), **columns, **more})


def panels(datasets):
    return {(d.dimension, name): clip.raters for d in datasets for name, clip in d.corpus.items()}


def advised(root):
    """The panels that each piece of advice leads to. There must be a question first."""
    with pytest.raises(rf.InputError, match="`data"):
        layouts.read(root)
    return list(map(panels, layouts.outcomes(root)))


@pytest.mark.parametrize(
    "names",
    [
        ("Ann", "Joy", "Ben"),
        ("Judge", "Val", "Max"),
        ("User", "Video", "Score"),
        ("Frame", "Start", "T"),
        ("Trigger", "Block", "Ben"),
        ("Mean", "Total", "Ben", "Cy"),
        ("HR", "SD", "GT"),
        ("Joy", "Pleasure", "Ben"),
        ("anna smith", "anna jones", "ben smith"),
        ("FM1", "FM2", "FM3", "FF1", "FF2", "FF3"),
    ],
)
def test_what_raters_are_called_does_not_change_the_reading(names):
    assert rf.read(table(names), quiet=True)["clip"].raters == names


def test_raters_who_do_not_agree_at_all_stay_raters(tmp_path):
    for seed, clip in enumerate(("kite", "pier")):
        unrelated = {name: panel(10 * seed + n, 1, 120)[0] for n, name in enumerate(TRIO)}
        put(tmp_path / f"{clip}.csv", pd.DataFrame({"time": TIME, **unrelated}))
    assert panels(layouts.read(tmp_path)) == {("", "kite"): TRIO, ("", "pier"): TRIO}


def test_clips_with_one_course_are_not_taken_for_raters(tmp_path):
    values = panel(0, 6, 120)
    for clip, rows in (("kite", values[:3]), ("pier", values[3:])):
        put(tmp_path / f"{clip}.csv", pd.DataFrame({"time": TIME, **dict(zip(TRIO, rows, strict=True))}))
    assert panels(layouts.read(tmp_path)) == {("", "kite"): TRIO, ("", "pier"): TRIO}


WALK = np.random.default_rng(5).normal(size=120).cumsum()
MEASURED = {"puls": (72 + WALK).round(), "skin": (4 + WALK / 9).round(3), "blink": TIME % 17 // 16}


@pytest.mark.parametrize("name", MEASURED)
def test_a_column_on_another_scale_that_follows_nobody_is_asked_about(name, tmp_path):
    put(tmp_path / "talk.csv", table(**{name: MEASURED[name]}))
    assert advised(tmp_path) == [{("", "talk"): TRIO}, {("", "talk"): (*TRIO, name)}]


def test_a_mean_is_set_aside_under_any_name_and_a_true_trace_under_its_own():
    frame = table(tuple("abcdef"))
    ratings = frame.iloc[:, 1:]
    frame = frame.assign(
        x7=ratings.mean(axis=1).round(2), truth=ratings.mean(axis=1).rolling(3, 1, True).mean()
    )
    assert rf.read(frame, quiet=True)["clip"].raters == tuple("abcdef")


def test_a_rater_called_gold_is_asked_about(tmp_path):
    put(tmp_path / "talk.csv", table(("ana", "ben", "Gold")))
    assert {("", "talk"): ("ana", "ben", "Gold")} in advised(tmp_path)


@pytest.mark.parametrize("header", ["{r}_{d}", "{d}.{r}", "{d} ({r})"])
def test_two_dimensions_in_the_headers_are_not_six_raters(header, tmp_path):
    parts = [table([header.format(r=r, d=d) for r in TRIO], seed) for seed, d in enumerate(("awe", "zest"))]
    put(tmp_path / "talk.csv", parts[0].merge(parts[1]))
    assert {("awe", "talk"): TRIO, ("zest", "talk"): TRIO} in advised(tmp_path)


@pytest.mark.parametrize("header", ["{r}_{d}", "{r}{d}", "{d}-{r}"])
def test_valence_and_arousal_in_the_headers_need_no_setting(header, tmp_path):
    named = enumerate(("Arousal", "Valence"))
    parts = [table([header.format(r=r, d=d) for r in TRIO], seed) for seed, d in named]
    put(tmp_path / "talk.csv", parts[0].merge(parts[1]).assign(trigger=TIME % 30 == 0).astype(int))
    assert panels(layouts.read(tmp_path)) == {("Arousal", "talk"): TRIO, ("Valence", "talk"): TRIO}


def test_a_column_for_each_film_is_offered_first(tmp_path):
    films = {film: panel(seed, 3, 120) for seed, film in enumerate(("Harbour", "Kite", "Winter"))}
    for row, rater in enumerate(TRIO):
        put(tmp_path / f"{rater}.csv", pd.DataFrame({"time": TIME, **{f: v[row] for f, v in films.items()}}))
    assert {("", film): TRIO for film in films} in advised(tmp_path)[:2]


def own_files(root, name, clips=("kite", "pier"), samples=120, seed=0):
    for number, clip in enumerate(clips):
        for rater, trace in zip(TRIO, panel(seed + number, 3, samples), strict=True):
            frame = pd.DataFrame({"time": np.arange(samples), "rating": trace})
            put(root / f"{name.format(clip=clip, rater=rater)}.csv", frame)


@pytest.mark.parametrize("name", ["{clip}_{rater}", "{rater}/{clip}", "x/{rater} - {clip}_ratings"])
def test_agreement_tells_raters_from_clips_of_one_length(name, tmp_path):
    own_files(tmp_path, name, ("big_fish", "up", "a_long_title"))
    assert panels(layouts.read(tmp_path)) == {("", clip): TRIO for clip in ("a_long_title", "big_fish", "up")}


def test_versions_of_the_ratings_are_not_more_raters_or_clips(tmp_path):
    own_files(tmp_path, "raw/{clip}_{rater}")
    for path in sorted(tmp_path.glob("raw/*")):
        frame = pd.read_csv(path)
        put(tmp_path / "smooth" / path.name, frame.assign(rating=frame.rating.rolling(3, 1, True).mean()))
    assert {(v, clip): TRIO for v in ("raw", "smooth") for clip in ("kite", "pier")} in advised(tmp_path)


def test_the_order_of_trials_is_not_taken_for_the_clip(tmp_path):
    films = {film: panel(seed, 3, 120) for seed, film in enumerate(("kite", "pier", "yard"))}
    blocks = (
        pd.DataFrame(
            {"participant": who, "trial": (row + n) % 3, "what": film, "time": TIME, "value": v[row]}
        )
        for row, who in enumerate(TRIO)
        for n, (film, v) in enumerate(films.items())
    )
    put(tmp_path / "all.csv", pd.concat(blocks))
    found = list(map(panels, layouts.outcomes(tmp_path)))
    assert found[0] == {("", film): TRIO for film in films}


def test_clips_that_each_have_their_own_raters_stay_apart(tmp_path):
    names = {"kite": TRIO, "pier": ("di", "ed", "flo")}
    blocks = (
        table(raters, seed).melt("time", var_name="u").assign(k=k)
        for seed, (k, raters) in enumerate(names.items())
    )
    put(tmp_path / "all.csv", pd.concat(blocks))
    assert next(map(panels, layouts.outcomes(tmp_path))) == {("", clip): own for clip, own in names.items()}


@pytest.mark.parametrize("idle", [False, True])
def test_a_clock_that_restarts_is_refused_for_that_and_can_be_cut_there(idle, tmp_path):
    passes = [table(seed=seed).assign(**({"cy": seed + 2} if idle else {})) for seed in (0, 1)]
    put(tmp_path / "talk.csv", pd.concat(passes))
    with pytest.raises(rf.InputError, match="line 122: the clock starts again"):
        rf.read(tmp_path)
    corpus = rf.read(tmp_path, clip_column="pass")
    assert [clip.values.T.tolist() for clip in corpus.values()] == [
        p.iloc[:, 1:].values.tolist() for p in passes
    ]


def test_many_logs_below_one_another_are_not_woven_into_one(tmp_path):
    rng = np.random.default_rng(0)
    logs = [
        pd.DataFrame({"time": rng.uniform(0.1, 1, 60).cumsum(), "value": rng.random(60)}) for _ in range(6)
    ]
    with pytest.raises(rf.InputError, match="the clock starts again"):
        rf.read(pd.concat(logs))


@pytest.mark.parametrize(
    ("code", "low", "high"), [(-99, 0, 100), (-1, 0, 100), (-1, 0, 1), (999, 0, 500), (-99, -50, 50)]
)
def test_a_code_for_not_rated_is_asked_about_on_any_scale(code, low, high, tmp_path):
    smooth = pd.DataFrame(panel(0, 3, 120).T, columns=TRIO).rolling(9, 1, True).mean()
    frame = (low + (high - low) * (smooth - 1) / 8).round(3).assign(time=TIME)
    frame.loc[50:70, "cy"] = code
    put(tmp_path / "talk.csv", frame)
    ((data,),) = layouts.outcomes(tmp_path)
    assert np.flatnonzero(~data.corpus["talk"].rated[2]).tolist() == list(range(50, 71))


@pytest.mark.parametrize("jitter", [0, 0.1])
def test_a_dropout_in_whole_numbers_is_a_gap(jitter):
    times = np.delete(np.cumsum(1 + np.random.default_rng(0).uniform(-jitter, jitter, 120)), np.s_[40:60])
    clip = rf.read(pd.DataFrame({"time": times, "rating": np.arange(100) * 3 % 7}), rate_hz=1)["clip"]
    assert 18 <= (~clip.rated).sum() <= 20 and not clip.rated[0, 45:55].any()


@pytest.mark.parametrize("turn", [1, 5])
def test_raters_who_take_turns_leave_gaps(turn):
    frame = table(("a", "b", "c", "d")).astype(float)
    mine = TIME[:, None] // turn % 4 == np.arange(4)
    frame.iloc[:, 1:] = frame.iloc[:, 1:].where(mine)
    assert rf.read(frame)["clip"].rated.tolist() == mine.T.tolist()


def test_intervals_of_one_length_keep_their_gaps():
    frame = pd.DataFrame({"start": [0, 3, 10], "end": [3, 6, 13], "mood": ["low", "high", "low"]})
    clip = rf.read(frame, levels=["low", "high"])["clip"]
    np.testing.assert_array_equal(clip.values, [[1] * 3 + [2] * 3 + [nan] * 4 + [1] * 3])


@pytest.mark.parametrize(
    "setting",
    [
        {"dimension": "nonsense"},
        {"ignore": ["nonsense"]},
        {"keep": ["nonsense"]},
        {"raters": ["nonsense"]},
        {"sheet": "nonsense"},
        {"missing": [-77]},
        {"source_hz": 4},
        {"signal_hz": 4},
        {"tool": "likert"},
        {"header": "{rater}_{clip}"},
        {"pattern": "{rater}_{clip}"},
        {"participant_column": "nonsense"},
        {"participant_pattern": "{participant}_*"},
        {"self_report_column": "nonsense"},
        *({f"{role}_column": "nonsense"} for role in ("time", "clip", "rater", "dimension", "value")),
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_setting_that_matches_nothing_is_refused(setting, tmp_path):
    with pytest.raises(rf.InputError):
        files.load(root=put(tmp_path / "talk.csv", table()), **setting)


def test_the_summary_names_clips_raters_and_traces_that_stop_early(capsys):
    frame = table().astype(float)
    frame.loc[45:, "ben"] = nan
    rf.read(frame)
    summary = capsys.readouterr().err
    assert "Raters: 'ana', 'ben', 'cy'." in summary and "'ben in clip, at 45 s of 120 s'" in summary


def test_a_weighted_mean_is_set_aside_under_any_name():
    frame = table(tuple("abcd"))
    assert rf.read(frame.assign(e=(frame.iloc[:, 1:] @ [0.11, 0.22, 0.33, 0.34]).round(3)))[
        "clip"
    ].raters == tuple("abcd")


def test_columns_that_extend_the_raters_names_are_asked_about_together(tmp_path):
    put(tmp_path / "talk.csv", table().merge(table([f"{name}_sure" for name in TRIO], seed=1)))
    assert advised(tmp_path)[0] == {("", "talk"): TRIO}


def test_unrelated_series_under_an_unknown_header_may_be_clips(tmp_path):
    blocks = (pd.DataFrame({"what": n, "time": TIME, "value": panel(n, 1, 120)[0]}) for n in range(9))
    put(tmp_path / "all.csv", pd.concat(blocks))
    assert sorted(map(len, advised(tmp_path))) == [1, 9]


def test_names_without_separators_are_cut_where_numbers_end(tmp_path):
    for clip in (1, 2):
        for rater, trace in enumerate(panel(clip, 3, 120), start=1):
            put(tmp_path / f"R{rater}S{clip}log.csv", pd.DataFrame({"time": TIME, "value": trace}))
    assert panels(layouts.read(tmp_path)) == {("", clip): ("R1", "R2", "R3") for clip in ("S1", "S2")}


def test_a_rescaled_copy_of_each_file_is_not_another_clip(tmp_path):
    for seed, clip in enumerate(("kite", "pier")):
        put(tmp_path / f"{clip}.csv", table(seed=seed))
        put(tmp_path / f"{clip}_norm.csv", (table(seed=seed) / 9).assign(time=TIME))
    assert advised(tmp_path)[0] == {("", "kite"): TRIO, ("", "pier"): TRIO}
