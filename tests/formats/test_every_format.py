"""The same ratings, written as each tool writes them, give the same gold standard."""

import numpy as np
import pandas as pd
import pytest

import raterfuse as rf
from tests.support.samples import RATE_HZ, RATERS, long, put, ratings, wide


def each_trace(clips):
    for clip, values in clips.items():
        for rater, trace in zip(RATERS, values, strict=True):
            yield clip, rater, np.arange(len(trace)) / RATE_HZ, trace


def changes(times, trace):
    moved = np.diff(trace, prepend=np.nan) != 0
    return times[moved], trace[moved]


def wide_files(clips, folder):
    for clip, values in clips.items():
        put(folder / f"{clip}.csv", wide(values).to_csv(index=False))


def wide_tsv_with_minutes(clips, folder):
    for clip, values in clips.items():
        table = wide(values)
        table["time"] = [f"00:{time:04.1f}" for time in table.time]
        put(folder / f"{clip}.tsv", table.to_csv(index=False, sep="\t"))


def wide_with_a_clip_column(clips, folder):
    table = pd.concat(wide(values).assign(video=clip) for clip, values in clips.items())
    put(folder / "all.csv", table.to_csv(index=False))


def a_sheet_a_clip(clips, folder):
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        pd.DataFrame({"About": ["Rated in May"]}).to_excel(book, sheet_name="Notes", index=False)
        for clip, values in clips.items():
            wide(values).to_excel(book, sheet_name=clip, index=False, startrow=2, startcol=1)


def long_csv(clips, folder):
    long(clips).to_csv(folder / "all.csv")


def long_shuffled_parquet(clips, folder):
    long(clips).sample(frac=1, random_state=0).to_parquet(folder / "all.parquet")


def long_xlsx_with_merged_cells(clips, folder):
    long(clips).set_index(["clip", "rater", "time"]).to_excel(folder / "all.xlsx")


def long_under_other_names(clips, folder):
    long(clips).set_axis(["k", "wer", "x", "y"], axis=1).to_csv(folder / "all.csv", index=False)


def long_file_for_each_rater(clips, folder):
    for rater, rows in long(clips).groupby("rater"):
        rows.drop(columns="rater").to_csv(folder / f"{rater}.csv", index=False)


def long_log_of_changes(clips, folder):
    rows = [
        (clip, rater, time, value)
        for clip, rater, times, trace in each_trace(clips)
        for time, value in (*zip(*changes(times, trace), strict=True), (len(trace) / RATE_HZ, trace[-1]))
    ]
    pd.DataFrame(rows, columns=["clip", "rater", "time", "value"]).to_csv(folder / "log.csv", index=False)


def a_file_a_rater(name):
    def write(clips, folder):
        for clip, rater, times, trace in each_trace(clips):
            table = pd.DataFrame({"Time(sec)": times, "Data": trace})
            put(folder / name.format(clip=clip, rater=rater), table.to_csv(index=False))

    write.__name__ = name
    return write


def recola(clips, folder):
    for clip, values in clips.items():
        table = wide(values).rename(columns={rater: f"{rater} " for rater in RATERS})
        put(folder / "arousal" / f"{clip}.csv", table.to_csv(index=False, sep=";"))


def muse(clips, folder):
    for clip, values in clips.items():
        table = wide(values, "timestamp", 1000).astype(int).assign(segment_id=1)
        put(folder / f"{clip}.csv", table.to_csv(index=False))


def pagan(clips, folder):
    lines = ["OriginalName,DatabaseName,Participant,SessionID,Timestamp,VideoTime,Value"]
    for clip, rater, times, trace in each_trace(clips):
        end_s = len(trace) / RATE_HZ
        for time, value in (*zip(*changes(times, trace), strict=True), (end_s, 0)):
            title = f"{clip}.mp4 - {end_s + len(lines) % 2 * 0.02}"
            lines.append(
                f"{title},v1,{rater},s{rater},{1600000000000 + time * 1000:.0f},{time * 1000:.0f},{value:g}"
            )
    put(folder / "log.csv", "\n".join(lines))


def carma(clips, folder):
    for clip, rater, times, trace in each_trace(clips):
        head = (
            f"Time of Rating,24-Jul-2017 10:00:00\nMultimedia File,{clip}.mp4\nLower "
            "Label,calm\nUpper Label,tense\n"
            "Minimum Value,1\nMaximum Value,5\nNumber of Steps,5\nSecond,Rating\n%%%%%%,%%%%%%\n"
        )
        rows = "".join(f"{time + 1 / RATE_HZ},{value}\n" for time, value in zip(times, trace, strict=True))
        put(folder / f"{clip}_{rater}.csv", head + rows)


def early_carma(clips, folder):
    head = "Filename,Lower Label,Upper Label,Minimum Value,Midpoint Value,Maximum Value,Number of Steps,"
    head += "Second,Rating\n"
    for clip, rater, times, trace in each_trace(clips):
        details = f"C:\\films\\{clip}.avi,calm,tense,1,3,5,5"
        rows = "".join(f"{details},{t + 1 / RATE_HZ},{v}\n" for t, v in zip(times, trace, strict=True))
        put(folder / rater / f"{clip}.csv", head + rows)


def darma(clips, folder):
    for clip, rater, times, trace in each_trace(clips):
        head = (
            f"Time of Rating,24-Jul-2017 10:00:00,,\nMultimedia File,{clip}.mp4,00:00:12,\nMagnitude,5,,\n"
            "Second,Valence,Arousal,Button\n%%%%%%,%%%%%%,%%%%%%,%%%%%%\n"
        )
        rows = "".join(f"{t + 1 / RATE_HZ},{-v},{v},0\n" for t, v in zip(times, trace, strict=True))
        put(folder / f"{rater}_{clip}.csv", head + rows)


def observer(clips, folder):
    for clip, rater, times, trace in each_trace(clips):
        starts, levels = changes(times, trace)
        lines = ['"Number of header lines:";"4"', f'"Observation";"{clip}"', ""]
        lines.append(
            '"Date_dmy";"Time_Relative_sf";"Duration_sf";"Observation";"Behavior";"Event_Type";"Comment"'
        )
        for start, stop, level in zip(starts, [*starts[1:], len(trace) / RATE_HZ], levels, strict=True):
            for time, lasts, kind in ((start, stop - start, "start"), (stop, 0, "stop")):
                numbers = f"{time};{lasts}".replace(".", ",")
                lines.append(f'"01-02-2020";{numbers};"{clip}";"Stress {level:g}";"State {kind}";""')
        lines.append(f'"01-02-2020";3;0;"{clip}";"Cough";"State point";""')
        put(folder / rater / f"{clip}.txt", "\r\n".join(lines), "utf-16")


def nova(clips, folder):
    for clip, rater, _, trace in each_trace(clips):
        description = (
            f'<?xml version="1.0" ?><annotation ssi-v="3"><info ftype="ASCII" size="{len(trace)}"/>'
            f'<meta role="speaker" annotator="{rater}"/>'
            f'<scheme name="arousal" type="CONTINUOUS" sr="{RATE_HZ}" min="1" max="5"/></annotation>'
        )
        put(folder / clip / f"{rater}.annotation", description)
        put(folder / clip / f"{rater}.annotation~", "".join(f"{value};1\n" for value in trace))


WRITERS = [
    *(
        wide_files,
        wide_tsv_with_minutes,
        wide_with_a_clip_column,
        a_sheet_a_clip,
        long_csv,
        long_shuffled_parquet,
    ),
    *(long_xlsx_with_merged_cells, long_under_other_names, long_file_for_each_rater, long_log_of_changes),
    *map(
        a_file_a_rater,
        ("{clip}_{rater}.csv", "{rater}-{clip}.csv", "{clip}/{rater}.csv", "{rater}/{clip}.csv"),
    ),
    *(recola, muse, pagan, carma, early_carma, darma, observer, nova),
]


@pytest.mark.parametrize("write", WRITERS, ids=lambda write: write.__name__)
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_every_format_gives_the_ratings_that_were_written(write, seed, tmp_path):
    clips = ratings(seed)
    write(clips, tmp_path)
    corpus = rf.read(tmp_path, rate_hz=RATE_HZ, dimension="arousal" if write is darma else None, quiet=True)
    assert list(corpus) == list(clips)
    for name, clip in corpus.items():
        assert (sorted(clip.raters), clip.start_s) == (sorted(RATERS), 0)
        np.testing.assert_array_equal(clip.select(RATERS).values, clips[name])


@pytest.mark.parametrize("write", [pagan, carma, observer, nova, long_shuffled_parquet])
def test_the_format_does_not_change_the_gold_standard(write, tmp_path):
    write(ratings(), tmp_path)
    direct = {
        name: rf.Ratings(v, raters=RATERS, rate_hz=RATE_HZ, scale=(1, 5)) for name, v in ratings().items()
    }
    golds = rf.fuse(rf.read(tmp_path, rate_hz=RATE_HZ, scale=(1, 5), quiet=True), "ewe")
    for name, gold in rf.fuse(direct, "ewe").items():
        np.testing.assert_allclose(golds[name].values, gold.values)


def test_a_comma_in_the_name_of_carmas_recording_does_not_merge_clips(tmp_path):
    carma({f"talk, {name}": values for name, values in ratings().items()}, tmp_path)
    panels = {name: sorted(clip.raters) for name, clip in rf.read(tmp_path).items()}
    assert panels == dict.fromkeys(("talk, intro", "talk, outro"), sorted(RATERS))


def test_darma_asks_which_dimension_and_states_its_scale(tmp_path):
    darma(ratings(), tmp_path)
    with pytest.raises(rf.InputError, match=r"'Arousal', 'Valence'.*data\.dimension"):
        rf.read(tmp_path)
    clip = rf.read(tmp_path, dimension="VALENCE")["intro"]
    assert (clip.scale, clip.rate_hz) == ((-5, 5), RATE_HZ)
    np.testing.assert_array_equal(clip.select(RATERS).values, -ratings()["intro"])


PAGAN = "OriginalName,DatabaseName,Participant,SessionID,Timestamp,VideoTime,Value\n"


def pagan_log(*rows):
    return PAGAN + "".join(
        f"film - 4,v,{who},{who}{take},{ms},{ms},{value}\n" for who, take, ms, value in rows
    )


def test_pagan_holds_changes_and_sets_aside_markers_duplicates_and_abandoned_traces(tmp_path, capsys):
    rows = [
        ("a", 1, 4000, 0),
        ("a", 1, 0, 0),
        ("a", 1, 1500, 8),
        ("a", 1, 1500, 8),
        ("b", 1, 0, 0),
        ("b", 1, 900, 3),
    ]
    clip = rf.read(put(tmp_path / "log.csv", pagan_log(*rows)), rate_hz=1)["film"]
    assert (clip.raters, clip.values.tolist()) == (("a",), [[0, 4, 8, 8]])
    account = capsys.readouterr().err
    assert "duplicate rows: 1." in account and "lack the end marker: 1." in account


def test_btrace_presses_are_summed(tmp_path):
    rows = [("a", 1, 0, 0), ("a", 1, 1000, 1), ("a", 1, 2000, 1), ("a", 1, 3000, -1), ("a", 1, 4000, 0)]
    assert rf.read(put(tmp_path / "log.csv", pagan_log(*rows)))["film"].values.tolist() == [[0, 1, 2, 1]]


OBSERVER = "Relative Time (seconds),Observation Name,Behavior,Event Type\n"


def test_observer_leaves_a_gap_between_states_and_takes_named_levels(tmp_path):
    rows = "0,p1,calm,State start\n2,p1,calm,State stop\n3,p1,tense,State start\n5,p1,tense,State stop\n"
    path = put(tmp_path / "log.csv", OBSERVER + rows)
    with pytest.raises(rf.InputError, match=r"data\.levels"):
        rf.read(path)
    (clip,) = rf.read(path, levels=["calm", "tense"]).values()
    np.testing.assert_array_equal(clip.values, [[1, 1, np.nan, 2, 2]])


def test_observer_refuses_two_scales_as_one(tmp_path):
    rows = "0,p,a 1,State start\n1,p,b 2,State start\n4,p,b 2,State stop\n5,p,a 1,State stop\n"
    with pytest.raises(rf.InputError, match=r"line 2.*more than one scale"):
        rf.read(put(tmp_path / "log.csv", OBSERVER + rows))


def test_cut_off_nova_scores_are_refused(tmp_path):
    nova(ratings(), tmp_path)
    put(tmp_path / "intro" / "ana.annotation~", "1;1\n2;1\n")
    with pytest.raises(rf.InputError, match="cut off after 2 of its 24"):
        rf.read(tmp_path)
