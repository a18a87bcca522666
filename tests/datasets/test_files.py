"""What lies beside the ratings is found, matched by name and time, and reported."""

import numpy as np
import pandas as pd
import pytest

from raterfuse.datasets import files
from raterfuse.errors import InputError
from raterfuse.settings import defaults
from tests.support.samples import RATERS, long, put, ratings, tone, wide

ARFF = (
    "% features\n@relation x\n@attribute Instance_name string\n@attribute frameTime numeric\n"
    "@attribute 'log energy' numeric\n@attribute pitch numeric\n@attribute class numeric\n\n@data\n\n"
    "'outro',0.00,1,100,?\n'outro',0.04,2,?,?\n"
)


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "My study"
    for clip, values in ratings().items():
        put(root / "ratings" / f"{clip}.csv", wide(values).to_csv(index=False))
    return root


@pytest.mark.parametrize("below", ["", "ratings"])
def test_a_project_folder_and_its_ratings_folder_give_the_same_data_set(project, below):
    tone(project / "audio" / "Intro.WAV", 12)
    tone(project / "audio" / "outro.wav", 5)
    tone(project / "audio" / "spare.wav", 1)
    put(
        project / "features" / "intro.csv",
        "name;frameTime;pitch;log energy\n'unknown';0;7;1\n'unknown';0.5;8;2\n",
    )
    put(project / "features" / "outro.arff", ARFF)
    put(project / "truth.csv", "clip,time,value\nintro,0,1\nintro,1,2\noutro,0,3\noutro,1,4\n")
    put(project / "eda" / "intro" / "EDA.csv", "1644226061.000000\n4.000000\n0.000000\n0.11\n0.16\n")
    put(
        project / "clips.csv",
        "Clip,Speaker,Partition,Self report\nintro.wav,P1,Train,3.5\noutro,P2,devel,NA\n",
    )
    data = files.load(root=project / below)
    assert (data.name, list(data.corpus)) == ("My study", ["intro", "outro"])
    assert [path.name for path in data.audio.values()] == ["Intro.WAV", "outro.wav"]
    assert (data.features["outro"].names, data.features["outro"].rate_hz) == (("pitch", "log energy"), 25)
    np.testing.assert_array_equal(data.features["outro"].values, [[100, np.nan], [1, 2]])
    assert data.truth["outro"].values.tolist() == [[3, 4]]
    np.testing.assert_array_equal(data.eda["intro"].values, [[np.nan, 0.11, 0.16]])
    assert data.eda["intro"].rate_hz == 4
    assert data.participants == {"intro": "P1", "outro": "P2"}
    assert (data.split, data.self_reports) == ({"intro": "train", "outro": "validation"}, {"intro": 3.5})
    account = "\n".join(data.account)
    assert "audio, names of no clip: 'spare'" in account and "Clips without eda: 'outro'" in account
    assert "most in 'outro' (5.0 s against 18.0 s)" in account


def test_the_sources_cover_what_lies_beside_the_ratings(project):
    before = files.sources(root=project / "ratings")
    truth = put(project / "truth.csv", "clip,time,value\nintro,0,1\n")
    assert set(files.sources(root=project / "ratings")) == {*before, truth} and len(before) == 2


def test_one_file_of_a_project_finds_its_recording(project):
    tone(project / "audio" / "outro.wav", 18)
    assert list(files.load(root=project / "ratings" / "outro.csv").audio) == ["outro"]


def test_features_in_the_folder_are_not_ratings_when_others_are_named(project):
    for path in ("ratings/features/intro.csv", "mine/intro.csv"):
        put(project / path, f"time,{path[0]}\n0,1\n1,2\n")
    data = files.load(root=project / "ratings", features=project / "mine")
    assert (list(data.corpus), data.features["intro"].names) == (["intro", "outro"], ("m",))


def test_the_loader_shows_its_settings():
    assert defaults(files.load) == defaults(files.Files) and "rate_hz" in defaults(files.load)


def test_a_corrupt_recording_is_reported_and_does_not_stop_the_ratings(project):
    put(project / "audio" / "intro.wav", b"RIFF" + bytes(50))
    assert any("intro.wav is damaged" in line for line in files.load(root=project).account)


def test_features_without_times_are_never_matched_by_row_number(project):
    put(project / "features" / "intro.csv", "pitch,energy\n1,2\n2,4\n3,6\n")
    with pytest.raises(InputError, match=r"no column of times.*data\.signal_hz"):
        files.load(root=project)
    assert files.load(root=project, signal_hz=10).features["intro"].duration_s == 0.3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clip,split\nintro,train\noutro,tset\n", "line 3: the split is 'tset'"),
        ("clip,participant\nintro,a\nintro,b\n", "line 3: clip 'intro' is listed twice"),
        ("clip,split\nother,train\n", "names none of the clips"),
    ],
)
def test_a_bad_sidecar_is_refused(project, text, message):
    with pytest.raises(InputError, match=message):
        files.load(root=project, sidecar=put(project / "about.csv", text))


CHANGES = "clip,rater,dimension,time,change\n" + "".join(
    f"intro,dan,{dimension},{time},{change * sign}\n"
    for dimension, sign in (("arousal", 1), ("valence", -1))
    for time, change in ((0, 0), (1, 1), (1, 1), (2.5, -1), (4, 0))
)


def test_a_studio_export_gives_changes_comparisons_and_the_calibration_clip(tmp_path):
    put(tmp_path / "ratings.csv", long(ratings()).rename(columns={"value": "arousal"}))
    put(tmp_path / "changes.csv", CHANGES)
    put(
        tmp_path / "comparisons.csv",
        "clip,rater,reference_s,nearer_s,farther_s,excerpt_s\noutro,ana,0,4,8,2\n",
    )
    put(
        tmp_path / "calibration.csv", wide(ratings()["intro"]).assign(truth=np.arange(24)).to_csv(index=False)
    )
    data = files.load(root=tmp_path, dimension="arousal")
    assert list(data.corpus) == ["intro", "outro"]
    assert data.corpus["intro"].changes.values.tolist() == [[0, 0, 2, 2, 2, 1, 1, 1]]
    assert data.other_changes["intro"].values.tolist() == [[0, 0, -2, -2, -2, -1, -1, -1]]
    assert data.corpus["outro"].comparisons.farther_s.tolist() == [8]
    assert data.corpus["outro"].comparisons.raters == ("ana",)
    assert data.calibration.raters == RATERS and data.calibration.stimulus.values.tolist() == [
        list(range(24))
    ]


@pytest.mark.parametrize("below", ["", "changes.csv"])
def test_changes_alone_are_the_corpus(tmp_path, below):
    put(tmp_path / "changes.csv", CHANGES)
    clip = files.load(root=tmp_path / below, dimension="valence").corpus["intro"]
    assert clip.values.tolist() == clip.changes.values.tolist() == [[0, 0, -2, -2, -2, -1, -1, -1]]


def test_real_tension_has_audio_for_every_clip(real_data):
    data = files.load(root=real_data / "tension" / "ratings")
    assert (data.name, len(data.corpus), data.audio.keys()) == ("tension", 37, data.corpus.keys())
    table = pd.read_csv(real_data / "tension" / "ratings" / "Bach.csv").filter(like="rating")
    np.testing.assert_allclose(data.corpus["Bach"].values, table.T)


def test_real_e4_file_and_a_truth_in_frames(real_data):
    data = files.load(root=real_data / "pitch", eda=real_data / "e4" / "EDA.csv")
    (eda,), truth = data.eda.values(), data.truth
    assert (eda.rate_hz, eda.values[0, 1]) == (4, 0.11275)
    assert [signal.rate_hz for signal in truth.values()] == [60]


def speakers(column):
    clips = {f"talk{n}": ratings(n)["intro"] for n in range(4)}
    return long(clips).assign(**{column: lambda table: table["clip"].map(PEOPLE)})


PEOPLE = {"talk0": "11", "talk1": "11", "talk2": "12", "talk3": "13"}


@pytest.mark.parametrize("column", ["participant", "Speaker ID", "interviewee"])
@pytest.mark.parametrize("layout", ["long", "wide", "a file a clip", "clips.csv"])
def test_the_person_in_each_clip_is_found(column, layout, tmp_path):
    table = speakers(column)
    turned = table.pivot(index=["clip", column, "time"], columns="rater", values="value").reset_index()
    if layout == "a file a clip":
        for clip, rows in turned.groupby("clip"):
            put(tmp_path / f"{clip}.csv", rows.drop(columns="clip"))
    elif layout == "clips.csv":
        put(tmp_path / "ratings.csv", table.drop(columns=column))
        put(tmp_path / "clips.csv", table[["clip", column]].drop_duplicates())
    else:
        put(tmp_path / "all.csv", table if layout == "long" else turned)
    data = files.dataset(files.Files(root=tmp_path), signals=False)
    assert (data.participants, data.groupings) == (PEOPLE, {})
    assert {name: len(clip.raters) for name, clip in data.corpus.items()} == dict.fromkeys(PEOPLE, 3)


def test_a_participant_who_rates_is_not_the_person_in_the_clip(tmp_path):
    data = files.load(root=put(tmp_path / "a.csv", long(ratings()).rename(columns={"rater": "participant"})))
    assert not data.participants and len(data.corpus["intro"].raters) == 3


def test_another_column_that_groups_clips_is_chosen_or_dismissed(tmp_path):
    root = put(tmp_path / "a.csv", speakers("family"))
    assert files.load(root=root).groupings == {"family": PEOPLE}
    assert files.load(root=root, participant_column="Family").participants == PEOPLE
    dismissed = files.load(root=root, participant_column="none")
    assert dismissed.independent_clips and not dismissed.groupings
    assert set(files.load(root=root, participant_pattern="{participant}?").participants.values()) == {"talk"}


@pytest.mark.parametrize("role", ["features", "truth", "eda", "audio"])
def test_a_named_folder_with_nothing_for_the_clips_is_refused(project, role):
    put(project / "mine" / "intro.pt", b"\x80\x02")
    with pytest.raises(InputError, match=rf"data\.{role} is .*nothing that can be read"):
        files.load(root=project, **{role: project / "mine"})


def test_each_excerpt_of_a_comparison_has_its_own_length(project):
    header = "clip,reference_s,reference_end_s,nearer_s,nearer_end_s,farther_s,farther_end_s\n"
    put(project / "ratings" / "answers.csv", header + "intro,0,2,3,8,9,10\n")
    assert files.load(root=project / "ratings").corpus["intro"].comparisons.lengths_s.tolist() == [
        [2],
        [5],
        [1],
    ]


def test_a_video_is_played_and_its_lossless_sound_decoded(project):
    sound, video = tone(project / "audio" / "intro.wav", 12), put(project / "audio" / "intro.mp4", b"x")
    data = files.load(root=project)
    assert (data.audio, data.recordings) == ({"intro": sound}, {"intro": video})


def test_gold_standards_among_the_ratings_are_not_read(project):
    gold = "time,gold,lower,upper\n0,2,1,3\n0.5,2,1,3\n"
    for name in (
        "gold/intro.csv",
        "corpus/segments/a.csv",
        "segments.csv",
        "index.html",
        "corpus/DATASHEET.md",
    ):
        put(project / "ratings" / name, gold if "gold" in name else "clip,start,end,value\nintro,0,2,3\n")
    assert {name: len(c.raters) for name, c in files.load(root=project).corpus.items()} == {
        "intro": 3,
        "outro": 3,
    }
