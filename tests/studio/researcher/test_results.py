"""The figures on the researcher's page. They are called directly here; the browser test uses the worker."""

import numpy as np
import pytest

from raterfuse.studio.researcher import results
from tests.support.scripted import serving, trace, write_study


def test_agreement_follows_the_ratings_as_they_come_in(tmp_path):
    view = tmp_path / "study.sqlite", "likert", "stress"
    with serving(write_study(tmp_path, 4, tools=["likert"], raters=["ana", "ben", "cy", "di"])) as people:
        people["ana"].finish(people["ana"].first_clip(), ("mark", 2, 5), ("at", 4))
        step = people["ben"].first_clip()
        people["ben"].send(step, ("mark", 2, 5), ("at", 3))
        people["cy"].next()
        assert results.agreement(*view, False)["clips"] == [("one", pytest.approx([2, 1, 1]))]
        people["ben"].send(step, ("mark", 0, 5), ("mark", 2, 1), first_number=2)
        assert results.agreement(*view, False)["clips"][0][1][2] == pytest.approx(-1)
        raters = people["researcher"].get("api/progress").json()["raters"]
    assert [(row["status"], row["done"]) for row in raters] == [
        ("finished", [1]),
        ("rating", [0]),  # the tutorial is no clip
        ("in the tutorial", [0]),
        ("not started", [0]),
    ]


def test_affectranks_alpha_sees_the_first_window(tmp_path):
    with serving(write_study(tmp_path, 9, tools=["affectrank"])) as people:
        for name, change in (("ana", 1), ("ben", -1)):
            marks = ("mark", 1, change, 0), ("mark", 4, 1, 0), ("mark", 7, -1, 0)
            people[name].finish(people[name].first_clip(), *marks, ("at", 9))
    ((_, (_, alpha, _)),) = results.agreement(tmp_path / "study.sqlite", "affectrank", "arousal", False)[
        "clips"
    ]
    # Three windows with two values each. Of three ups and three downs, one pair disagrees.
    assert alpha == pytest.approx(1 - (2 / 6) / (18 / 30))


def test_comparisons_are_listed_and_held_against_the_traces(tmp_path):
    tools = {"feeltrace": {"dimensions": "joy"}, "comparisons": {"dimensions": "joy", "count": 6}}
    times = np.arange(0, 30.1, 0.2)

    def events_for(step):
        if step["tool"]["kind"] == "feeltrace":
            return trace(times, times / 30)
        farther = [int(abs(b - r) > abs(a - r)) for r, a, b in step["questions"]]
        return [("answer", 0, number, choice) for number, choice in enumerate(farther)]

    with serving(write_study(tmp_path, 30, tools=tools)) as people:
        people["ana"].work_through(events_for)
    view = tmp_path / "study.sqlite", "comparisons", "joy"
    assert results.agreement(*view, False)["clips"] == [("one", [1, 6, 0])]
    assert [answer["rater"] for answer in results.clip_view(*view, "one", None)["answers"]] == ["ana"] * 6
