import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from raterfuse.app.cli import main
from raterfuse.simulation.raters import simulate

NAMES = {"sim1": "Ottilie", "sim2": "Bartholomew", "sim3": "Xiomara", "sim4": "Quentin"}
SPLIT = "clip,split\nclip01,train\nclip02,train\nclip03,train\nclip04,validation\nclip05,test\nclip06,test\n"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = [
        rf.Clips(simulate(6, 90, seed=seed)[0]).to_frame().assign(dimension=name)
        for seed, name in enumerate(["arousal", "valence"])
    ]
    table = pd.concat(frames, ignore_index=True).replace({"rater": NAMES})
    Path("study").mkdir()
    table.to_csv("study/ratings.csv", index=False)
    return table


def release(*arguments, out="out"):
    assert main(["fuse", "study", "--out", out, "--release", "--no-plots", *arguments]) == 0
    return Path(out, "release")


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_release_withholds_the_test_labels_and_the_raters_names(table):
    folder = release("--segments", "segments.draws=2", "release.source=A *study* <b>", "fusion.anchor=1")
    parts = pd.read_csv(folder / "corpus/clips.csv").set_index("clip")["split"]
    assert set(parts) == {"train", "validation", "test"}
    public, withheld = contents(folder / "corpus"), contents(folder / "test-labels")
    for dimension in ("arousal", "valence"):
        for clip, part in parts.items():
            for kind in ("gold", "ratings", "segments/elan"):
                file = f"{dimension}/{kind}/{clip}.csv"
                assert (file in withheld, file in public) == (part == "test", part != "test")
        listed = pd.read_csv(folder / "corpus" / dimension / "segments/segments.csv")["clip"]
        assert set(listed) == set(parts.index[parts != "test"])
    assert not any(name.encode() in text for name in NAMES.values() for text in (public | withheld).values())
    sheet = public["DATASHEET.md"].decode()
    for fact in ("4 in all, 4 a clip", "Moved 1 s earlier", "Krippendorff", "anchor=1", r"A \*study\* \<b\>"):
        assert fact in sheet
    key = pd.read_csv(folder / "private/pseudonyms.csv").set_index("rater")["pseudonym"]
    clip = parts.index[parts == "train"][0]
    given = table.query("dimension == 'valence' and clip == @clip and rater == 'Xiomara'")["value"]
    again = rf.read(folder / "corpus/valence/ratings")[clip]
    np.testing.assert_array_equal(again.select([key["Xiomara"]]).values[0], given)


def test_changing_the_test_clips_changes_no_training_label_or_class(table):
    Path("study/clips.csv").write_text(SPLIT)
    before = release("--segments", "segments.draws=2", out="before")
    tested = table["clip"].isin(["clip05", "clip06"])
    table.loc[tested, "value"] = np.random.default_rng(0).uniform(0, 9, tested.sum()).round(1)
    table.to_csv("study/ratings.csv", index=False)
    after = release("--segments", "segments.draws=2", out="after")
    assert contents(before / "corpus") == contents(after / "corpus")
    assert contents(before / "test-labels") != contents(after / "test-labels")


def test_nobody_is_in_two_partitions():
    Path("study/clips.csv").write_text(
        "clip,speaker\n" + "".join(f"clip0{i + 1},s{i // 2}\n" for i in range(6))
    )
    clips = pd.read_csv(release() / "corpus/clips.csv")
    assert clips.groupby("participant")["split"].nunique().tolist() == [1, 1, 1]


def test_written_segments_can_be_given_back_and_are_bids_events():
    command = ["fuse", "study", "data.dimension=valence", "--segments", "segments.draws=2", "--no-plots"]
    assert main([*command, "--out", "a"]) == 0
    assert main([*command, "--out", "b", "segments.file=a/segments/segments.csv"]) == 0
    assert contents(Path("a/segments")) == contents(Path("b/segments"))
    segments = pd.read_csv("a/segments/segments.csv").query("clip == 'clip02'")
    events = pd.read_csv("a/segments/bids/task-clip02_events.tsv", sep="\t")
    assert list(events)[:3] == ["onset", "duration", "trial_type"]
    np.testing.assert_allclose(events["onset"] + events["duration"], segments["end"])
    assert set(json.loads(Path("a/segments/bids/task-clip02_events.json").read_text())) == {*list(events)[2:]}
