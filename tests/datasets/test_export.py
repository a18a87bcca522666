"""A study and its export give the same ratings, gaps and gold standard."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import raterfuse as rf
from raterfuse.datasets import files
from raterfuse.studio.store.database import store_of
from raterfuse.studio.store.export import export, export_zip
from tests.support.scripted import serving, trace, write_study

RELEASED = Path(__file__).parents[1] / "studio" / "store" / "released"
TOOLS = ("feeltrace", "likert", "affectrank", "comparisons")
LONG_S = 240


def events(step, seed, until_s):
    rng = np.random.default_rng(seed)
    if step["tool"]["kind"] == "feeltrace":
        times = np.arange(0, until_s, 1.7)
        return [*trace(times, *rng.uniform(-1, 1, (2, len(times)))), ("at", until_s)]
    if step["tool"]["kind"] == "comparisons":
        return [
            ("answer", 0, number, int(rng.integers(2)))
            for number in range(3 if until_s < 99 else len(step["questions"]))
        ]
    times = np.sort(rng.uniform(0, until_s, 2)).round(3).tolist()  # so few that they could be milliseconds
    if step["tool"]["kind"] == "likert":
        return [*(("mark", time, int(rng.integers(2, 6))) for time in times), ("at", until_s)]
    return [*(("mark", time, *rng.choice([-1, 1], 2).tolist()) for time in times), ("at", until_s)]


@pytest.fixture(scope="module", params=TOOLS)
def study(request, tmp_path_factory):
    """Two raters finish a clip of four minutes, and the third stops at 0:45."""
    folder = tmp_path_factory.mktemp(request.param)
    tool = {"kind": request.param} | ({"dimensions": "arousal"} if request.param == "comparisons" else {})
    clips = [{"file": "one.wav", "participant": "P1"}]
    path = write_study(
        folder, LONG_S, raters=["Gold", "Mean", "=cy"], clips=clips, tools={request.param: tool}
    )
    with serving(path) as visitors:
        for seed, name in enumerate(("Gold", "Mean")):
            step = visitors[name].first_clip()
            visitors[name].finish(step, *events(step, seed, LONG_S))
        step = visitors["=cy"].first_clip()
        visitors["=cy"].send(step, *events(step, 2, 45)).raise_for_status()
    export(store_of(path), folder / "export")
    export_zip(store_of(path), folder / "export.zip")
    return path


def assert_same(ours, theirs):
    assert (ours is None) == (theirs is None)
    if ours is not None:
        assert (ours.raters, ours.rate_hz, ours.start_s) == (theirs.raters, theirs.rate_hz, theirs.start_s)
        np.testing.assert_allclose(ours.values, theirs.values, atol=1e-6)


def assert_same_clips(exported, direct):
    assert (exported.dimension, list(exported.corpus)) == (direct.dimension, list(direct.corpus))
    for name, clip in direct.corpus.items():
        own = exported.corpus[name]
        assert_same(own, clip)
        assert_same(own.changes, clip.changes)
        for part in ("reference_s", "nearer_s", "farther_s", "lengths_s", "raters"):
            np.testing.assert_array_equal(
                getattr(own.comparisons, part, 0), getattr(clip.comparisons, part, 0)
            )
    assert_same(exported.calibration, direct.calibration)


@pytest.mark.parametrize("form", ["zip", "top", "subfolder"])
def test_a_study_and_its_export_give_the_same_finished_or_not(study, form):
    studied = files.datasets(files.Files(root=study))
    if form == "subfolder":
        found = [files.load(root=next(study.parent.glob(f"export/*-{data.dimension}"))) for data in studied]
    else:
        found = files.datasets(files.Files(root=study.with_name("export.zip" if form == "zip" else "export")))
    for exported, direct in zip(found, studied, strict=True):
        assert_same_clips(exported, direct)
        assert exported.participants == direct.participants == {"one": "P1"}
        assert exported.corpus["one"].scale == direct.corpus["one"].scale
        assert_same(exported.other_changes.get("one"), direct.other_changes.get("one"))
        clip = exported.corpus["one"]
        assert (clip.raters, clip.duration_s) == (("=cy", "Gold", "Mean"), LONG_S)
        if clip.rated.any():
            assert (clip.rated.sum(axis=1) / clip.rate_hz).tolist() == [45, LONG_S, LONG_S]
        method = "consensus" if clip.rated.any() else "triplet"
        ours, theirs = (rf.fuse(data.corpus, method)["one"].values for data in (exported, direct))
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_raters_can_be_chosen_in_a_study_and_in_its_export(study):
    for root in (study, study.with_name("export")):
        data, *_ = files.datasets(files.Files(root=root, raters=("gold", "Mean")))
        assert data.corpus["one"].raters == ("Gold", "Mean")


@pytest.mark.parametrize("form", ["zip", "top", "subfolder", "copied subfolder"])
@pytest.mark.parametrize(
    "part", ["likert-stress", "feeltrace-valence", "feeltrace-arousal", "affectrank-arousal"]
)
def test_an_export_of_the_release_gives_what_its_study_does(part, form, tmp_path):
    old = shutil.copytree(RELEASED, tmp_path / "old")
    tool, dimension = part.split("-")
    chosen = files.Files(root=old / "study.yaml", tool=tool, dimension=dimension)
    roots = {
        "zip": lambda: Path(shutil.make_archive(tmp_path / "a", "zip", old, "export")),
        "top": lambda: old / "export",
        "subfolder": lambda: old / "export" / part,
        "copied subfolder": lambda: shutil.copytree(old / "export" / part, tmp_path / part),
    }
    assert_same_clips(files.dataset(replace(chosen, root=roots[form]())), files.dataset(chosen))


def test_the_releases_comparisons_alone_are_read():
    (clip,) = rf.read(RELEASED / "export" / "comparisons-arousal").values()
    assert clip.comparisons.reference_s[0] == 3 and not clip.rated.any()


def test_an_export_takes_no_setting_that_would_reinterpret_it():
    with pytest.raises(rf.InputError, match=r"data\.time_unit does not apply"):
        rf.read(RELEASED / "export" / "likert-stress", time_unit="ms")
