import pytest

from raterfuse.app.cli import main
from raterfuse.errors import InputError
from raterfuse.studio.open_study import open_study
from raterfuse.studio.study_file.reading import read_plan
from tests.support.scripted import write_sound, write_study

START = "raters: 2\nclips: one.wav\n"


def plan_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "study.yaml").write_text(text, encoding=encoding)
    return read_plan(tmp_path / "study.yaml")


def test_bare_tools_are_those_of_the_papers(tmp_path):
    plan = plan_of(tmp_path, f"{START}tools:\n  affectrank:\n  likert:\n")
    assert plan.raters == ("rater01", "rater02")
    ends = [(d.name, d.low, d.high) for d in plan.tools["affectrank"].dimensions]
    assert ends == [("arousal", "inactive", "active"), ("valence", "unpleasant", "pleasant")]
    assert plan.tools["likert"].levels[::4] == ("No stress", "Extremely high stress")


def test_another_likert_dimension_is_not_labelled_as_stress(tmp_path):
    plan = plan_of(tmp_path, f"{START}tools: {{likert: {{dimensions: joy}}}}")
    assert plan.tools["likert"].levels[0] == "Very low"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_that_look_like_other_values_stay_text(tmp_path, encoding):
    plan = plan_of(tmp_path, "raters: [no, 007, 1.10, 12:30, null, Zoë\u202fB]\ntools: likert", encoding)
    assert plan.raters == ("no", "007", "1.10", "12:30", "null", "Zoë\u202fB")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must set `raters:`"),
        (START, "tools is missing"),
        (f"{START}tool: likert", "line 3: There is no setting 'tool'. Did you mean 'tools'?"),
        (
            f"{START}tools: [likret]",
            "line 3: tools.likret.kind: There is no kind of tool 'likret'. Did you mean",
        ),
        (
            f"{START}tools:\n  likert:\n    level: [a, b]",
            "line 5: There is no setting 'level'. Did you mean 'levels'",
        ),
        (f"{START}tools:\n  likert:\n    levels: [a]", "line 4: tools.likert: give 2 to 9 levels"),
        (f"{START}tools:\n  likert:\n    bounded: no", "`bounded` is a setting of feeltrace"),
        (f"{START}tools:\n  feeltrace:\n    bounded: no", "an unbounded trace has one dimension"),
        (
            f"{START}tools:\n  feeltrace:\n    dimensions: [a, b, c]",
            "line 5: tools.feeltrace.dimensions must list at most 2",
        ),
        (f"{START}tools:\n  feeltrace:\n    dimensions: {{name: a, hihg: b}}", "Did you mean 'high'"),
        (
            f"{START}tools:\n  feeltrace:\n    dimensions: arousal, valence",
            "line 5: tools.feeltrace.dimensions",
        ),
        (f"{START}tools:\n  feeltrace:\n    dimensions: 2", "a list in brackets"),
        (
            f"{START}tools: likert\nfarewell: Your code is #C7K2",
            "line 4: this is not valid YAML: text with a #",
        ),
        (f"{START}tools: likert\ninstructions: Note: be quick", "Put quotes around text that holds a colon"),
        (f"{START}tools:\n\tlikert:", "Indent with spaces"),
        ("raters: 2\ntools: likert\nclips: *.wav", "Put quotes around a pattern"),
        ("raters: 2\ntools: likert\nclips: ~no-such-user/a.wav", "names no media file"),
        (f"{START}tools: [comparisons]", "tools.comparisons.dimensions is missing"),
        (f"{START}tools:\n  - likert: {{}}", "without a dash"),
        (f"{START}tools:\n  likert: yes", "tools.likert must hold settings"),
        (f"{START}tools:\n  likert:\n  likert:", "line 5: this is not valid YAML: 'likert' is set twice"),
        (f"{START}tools: likert\nseed: soon", "line 4: seed cannot be 'soon'"),
        (f"{START}tools: [likert\nseed: 1", "line 4: this is not valid YAML"),
        (f"{START}tools: &a [*a]", "not valid YAML"),
        ("raters: ana, ben\ntools: likert", "line 1: raters: give a number, or a list"),
        ("raters: [ana, ana]\ntools: likert", "'ana' is listed twice"),
        ("raters: [truth]\ntools: likert", "a column of the export"),
        ("raters: 99999999999\ntools: likert", "give 1 to 10000 raters"),
        ("raters: 2\ntools: likert", "the tool 'likert' has no clips"),
        ("raters: 2\ntools: likert\nclips: uno.wav", "'uno.wav' names no media file"),
        ("raters: 2\ntools: likert\nclips: study.yaml", "Browsers do not play"),
        ("raters: 2\ntools: likert\nclips: [one.wav, sub/one.wav]", "would both be the clip 'one'"),
        (f"{START}tools: likert\npractice: none.wav", "none.wav is not a file"),
        (f"{START}tools: {{comparisons: {{dimensions: a}}}}", "too short for three excerpts of 2 s"),
        ("raters:\n  - Rater #1\ntools: likert", "line 2: this is not valid YAML: text with a #"),
        ("raters:\n  - ana\n  - Rater # 2\ntools: likert", "line 3: this is not valid YAML: text with a #"),
        ("raters: [Rater #1, Rater #2]\ntools: likert", "put quotes around text that holds a #"),
        ("raters: 2\ntools: likert\nclips:\n  - file: one.wav\n    name: Take #2", "line 5: this is not"),
        (
            f"{START}tools: likert\ncrowd:\n  completion_code: #C7",
            "line 5: this is not valid YAML: text with",
        ),
        ("tools: likert", "raters is missing; list them, or open the study with `crowd:`"),
        ("tools: likert\ncrowd: {places: 5}", "crowd.consent is missing"),
        ("tools: likert\ncrowd: {place: 5}", "Did you mean 'places'"),
        ("tools: likert\ncrowd: {places: 5, consent: a, return_url: 'javascript:0'}", "starts with https://"),
        (f"{START}tools: likert\ndesign: {{}}", "design: set raters_per_clip, clips_per_rater or both"),
        (f"{START}tools: likert\ndesign: {{raters_per_clip: 3}}", "but the study has only 2"),
        (f"{START}tools: likert\ndesign: {{target_reliability: 0.8}}", "needs `assign: true`"),
        (f"{START}tools: likert\nabandoned_after_s: 60", "has no effect without"),
        pytest.param("a: " + "[" * 5000, "nested too deeply", id="nested"),
        pytest.param("#" * 2**21, "over 1 MiB", id="huge"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, capsys, text, message):
    write_sound(tmp_path / "one.wav", 2)
    write_sound(tmp_path / "sub/one.wav", 2)
    (tmp_path / "study.yaml").write_text(text)
    assert main(["annotate", str(tmp_path / "study.yaml"), "--port", "-1"]) == 2
    (line,) = capsys.readouterr().err.split("\r")[-1].splitlines()  # after any progress bar
    assert message in line


def test_a_comment_may_follow_a_text(tmp_path):
    plan = plan_of(tmp_path, f"{START}tools: likert #x\ntitle: Faces # pilot\nfarewell: 'Code #C7K2' #x")
    assert (plan.title, plan.farewell) == ("Faces", "Code #C7K2")


def test_a_comment_may_follow_a_name_or_a_number_of_raters(tmp_path):
    assert plan_of(tmp_path, "raters:\n  - ana # pilot\n  - 'Rater #1'\ntools: likert").raters == (
        "ana",
        "Rater #1",
    )
    assert len(plan_of(tmp_path, "raters: 3 #pilot\ntools: likert").raters) == 3


@pytest.mark.parametrize(
    ("design", "caution"),
    [
        (
            {"raters_per_clip": 2, "clips_per_rater": 1},
            "needs 4 ratings, but 2 raters with 1 clip each give 2",
        ),
        ({"raters_per_clip": 1}, "cannot all be compared"),
    ],
)
def test_a_design_that_falls_short_is_pointed_out(tmp_path, design, caution):
    with open_study(write_study(tmp_path, 2, clips=["one.wav", "two.wav"], design=design)) as study:
        assert caution in study.notes[0]


def test_text_in_an_old_encoding_is_not_guessed_at(tmp_path):
    with pytest.raises(InputError, match="save it as UTF-8"):
        plan_of(tmp_path, "raters: [Zoë]\ntools: likert", "cp1252")
