import numpy as np
import pytest

import raterfuse as rf
from raterfuse.datasets import green
from raterfuse.metrics import mse, pearson


@pytest.fixture
def ramps(tmp_path):
    """Every file holds its own time in tenths of a second, divided by 100; the raters go on for longer."""
    for name, path in green.files("A").items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        rows = [f"{i / 10},{i / 100}" for i in range(45 if name in green.RATERS else 32)]
        (tmp_path / path).write_text("\n".join(["Time(sec),Data", *rows]))
    return tmp_path


def test_ratings_truth_and_feature_are_binned_alike(ramps):
    data = green.load(root=ramps)
    for source in (data.corpus, data.truth, data.features):
        np.testing.assert_allclose(source["TaskA"].values[0], [0.045, 0.145, 0.245])
    assert "1.5 s of ratings" in data.account[0]


@pytest.mark.parametrize("content", [None, "Time,Data\n", "Time,Data\n0,high\n", "Time,Data\n1,0\n0,0\n"])
@pytest.mark.filterwarnings("ignore:loadtxt")
def test_an_absent_or_damaged_file_is_named_with_the_remedy(ramps, content):
    path = ramps / green.files("A")["ann3"]
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(rf.InputError, match=r"TaskA_ann3\.csv.*raterfuse download"):
        green.load(root=ramps)


@pytest.mark.parametrize(("task", "expected"), [("A", (0.7793, 0.0363)), ("B", (0.9538, 0.0108))])
def test_the_mean_of_the_real_raters_has_its_known_scores(real_data, task, expected):
    data = green.load(root=real_data / "green", task=task)
    pair = rf.fuse(data.corpus, "mean")[f"Task{task}"].values, data.truth[f"Task{task}"].values[0]
    assert (pearson(*pair), mse(*pair)) == pytest.approx(expected, abs=5e-5)
