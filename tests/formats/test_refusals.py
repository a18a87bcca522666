"""A bad or ambiguous file gets one line that names the place and the cause."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import raterfuse as rf
from tests.support.samples import CLEAN, VALUES, one, put, wide

nan = np.nan


STEADY = " / ".join(f"{time},{time % 5 + 1},3" for time in range(30))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("time,a,b", "no rows of data"),
        ("time,a,b / 0,1,2 /  / 1,x,3 / 2,3,4", r"line 4: column 'a' has the value 'x'"),
        ("time,a,b / 0,1o,2 / 1,2,3 / 2,3,4", r"line 2: column 'a' has the value '1o'"),
        ("time,a,b / 0,1,2 / 1,inf,3 / 2,3,4", r"line 3: column 'a'"),
        ("time,a,b / 0,1,2 / 1,2,3 / 2,3", r"line 4.*cut off"),
        ("time,a,b / 0,1,2 / 1,2,5,3 / 2,3,4", r"line 3.*4 cells"),
        ("time,a / 0,1,5 / 1,2,5 / 2,3,5", "decimal commas"),
        ('time,a,note / 0,1,x / 1,2,"y / 2,3,z / 3,3,z', "quote is not closed"),
        ("time,a,a / 0,1,2 / 1,2,3", "two columns are called 'a'"),
        ("time,a,b / 0,1,2 / ,2,3 / 2,3,4", "line 3: column 'time' has no time"),
        ("time,a,b / 0,1,2 / 1,2,3 / two,1.5,2.5", "line 4: 'two'"),
        ("time,a,b / 0,1,2 / 0-5,2,3 / 1,1,2", "line 3: '0-5'"),
        ("time,a,b / O,1,2 / 1,2,3 / 2,1,2", "line 2: 'O'"),
        ("time,a,b / 0,1,2 / 1,2 / 2,3,4", "line 3: '1,2' has 2 cells"),
        ("time,a,b,c / 0,1,2,3 / 1,2 / ,3,4 / 2,3,4,5", "line 3: '1,2' has 2 cells"),
        ("rater,time,value / ana,0,1 / ana,1,2 / an", "line 4.*cut off"),
        (f"time,a,b / {STEADY} / 30,1 / 31,1 / 3", "line 34.*cut off"),
        (f"time,a,b / -2,1 / -1,1 / {STEADY}", "line 2: '-2,1' has 2 cells"),
        ('"time,a,b" / "0,1,2" / "1,2,3"', "each row lies in one cell"),
        ("Time (frames),a,b / 0,1,2 / 1,2,3", r"counts frames.*data\.source_hz"),
        (" / ".join(",".join([f"0.{n}"] * 40) for n in range(3)), r"data\.source_hz"),
        *(
            (
                f"time,a,b / {STEADY.replace('/ 15,', f'/ {slip},')}",
                f"line 17: the time {slip} s stands between 14",
            )
            for slip in (150, 1.5, 25)
        ),
        *(
            (f"time,a,b / {STEADY} / 30,{code},{code} / 31,{code},3", f"'a' has {code} at 30 s")
            for code in (9, -1, 88)
        ),
        (f"time,a / {' / '.join(f'{t},0.{t % 7 + 1}' for t in range(9))} / 9,-99", "'a' has -99 at 9 s"),
        (
            "time,a / " + " / ".join(f"{t % 90},{t % 7}" for t in range(105)),
            r"line 92: the clock starts again",
        ),
        ("time,a,b / 0:30,1,2 / 1.5,2,3 / 1:30,3,4", "line 3: '1.5'"),
        ("time,a,b / 0,1,2 / 1,2,3 / 1e12,3,4", "line 4: the time 1e12 is past the limit of 24 hours"),
        (f"time,a,b / {STEADY} / 30000,3,4", "line 32: the time 30000 is over 20 times"),
        (f"time,a,b / {STEADY} / 30,-99,4", r"-99 at 30 s.*data\.missing"),
        (f"time,a,b / {STEADY} / {STEADY.replace(',3', ',4')}", r"line 32.*data\.clip_column"),
        (
            "time,a / " + " / ".join(f"{40 * n},1" for n in range(99)),
            r"seconds or milliseconds.*data\.time_unit",
        ),
        ("time,a,b / 0:00:00,1,2 / 0:01:00,2,3 / 0:02:00,3,4", r"data\.time_unit=mm:ss"),
        ("time,a,b / 0,1,2 / 0.0000116,2,3 / 0.0000232,3,4", "rows a second, over the limit"),
        ("time;a;b / 0;1,250;2 / 1;2,500;3", r"line 2: '1,250'.*data\.decimal"),
        ("time;a;b / 0;1;2 / 500;1;2 / 1.000;2;3", r"line 4: '1.000'.*data\.decimal"),
        (
            "time,a,b / " + " / ".join(f"{t // 60}.{t % 60:02},1,2" for t in range(0, 99, 5)),
            "as if 1.30 meant 1:30",
        ),
        (
            "time,a,b / " + " / ".join(f"00:{t // 25:02}:{t % 25:02},1,2" for t in range(99)),
            "frames or hundredths",
        ),
        (f"time,a,b / {STEADY} / 30,33,4", "'a' has 33 at 30 s"),
        (f"time,a,b / {STEADY.replace(',3', ',3.50')} / 30,2,3.5", "line 32: the file seems cut off inside"),
        (
            "time;a;b / 0;01. Mai;2 / 1;02. Mai;2 / 2;01. Mai;2 / 3;02. Mai;2",
            "line 2: column 'a' has the value '01. Mai'",
        ),
        ("time_a,time_b,a,b / 0,0.2,1,2 / 1,1.4,2,3", "hold different times"),
        ("time,value,x,y / 0,1,5,2 / 1,2,1,3", "more than one way"),
        ("a,b / 1,2 / 4,1 / 2,2", r"data\.time_column.*data\.source_hz"),
        ("frame,a,b / 0,1,2 / 1,2,3", r"counts frames.*data\.source_hz"),
        ("time,valence,arousal / 0,1,2 / 1,2,3", r"data\.dimension"),
        ("rater,dimension,time,value / a,x,0,1 / a,y,0,2", r"data\.dimension"),
        (
            "p,q,time,value / " + " / ".join(f"{p},{q},{t},1" for p in "ab" for q in "cd" for t in range(3)),
            r"data\.rater_column",
        ),
        (CLEAN["long"].replace("ben,2.0", "bne,2.0"), "'bne'.*Correct the name"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_or_ambiguous_files_get_one_line_with_the_place_and_the_cause(text, message, tmp_path):
    with pytest.raises(rf.InputError, match=message) as raised:
        one(tmp_path, text)
    assert str(tmp_path / "a.csv") in str(raised.value) and "\n" not in str(raised.value)


def test_a_clock_far_larger_than_the_files_is_refused_before_it_is_built(tmp_path):
    with pytest.raises(rf.InputError, match="limit of 30,000,000 values"):
        one(tmp_path, "time_s,a,b / 0,1,2 / 80000,2,3", rate_hz=1000)


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_cut_off_binary_tables_are_refused(kind, tmp_path):
    path = tmp_path / f"a.{kind}"
    (wide(VALUES).to_excel if kind == "xlsx" else wide(VALUES).to_parquet)(path)
    with pytest.raises(rf.InputError, match="cut off"):
        rf.read(put(path, path.read_bytes()[:-300]))


@given(
    text=st.text('0123456789.,;:-"\n\t e', max_size=60),
    header=st.sampled_from(["", "time,a,b\n", "rater,t,value\n"]),
)
def test_any_text_gives_ratings_or_a_message(text, header, tmp_path_factory):
    try:
        corpus = rf.read(put(tmp_path_factory.mktemp("noise") / "a.csv", header + text), quiet=True)
    except rf.InputError as error:
        assert "a.csv" in str(error)
    else:
        assert all(clip.rated.any() for clip in corpus.values())
