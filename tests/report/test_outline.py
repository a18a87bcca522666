import numpy as np
import pytest
from scipy import stats

import raterfuse as rf
from raterfuse.dataset import Dataset
from raterfuse.evaluation.corpus import Profile
from raterfuse.evaluation.trial import Trial
from raterfuse.fusion.mean import Mean
from raterfuse.report import write_report
from raterfuse.report.comparing import quoted
from raterfuse.report.comparing.groups import OPTIMISTIC
from raterfuse.report.outline import outline
from raterfuse.report.page.document import Notice, PageTable, Plot, Section, walk, write_page
from raterfuse.simulation.raters import SimulatedRater, simulate

GREEN = {"_target_": "raterfuse.datasets.green.load", "task": "B", "rate_hz": 1.0}
CHOSEN = {"initialization": "selective", "w_d": 6, "w_a": 2}


def named(runs, name):
    return [
        block for block in walk(outline(runs)) if isinstance(block, PageTable | Plot) and block.name == name
    ]


def text(runs):
    blocks = [block for block in walk(outline(runs)) if isinstance(block, str | Notice)]
    return " ".join(block.text if isinstance(block, Notice) else block for block in blocks)


def sections(runs):
    return {block.title: block for block in walk(outline(runs)) if isinstance(block, Section)}


def profiled(make_run, corpus, **facts):
    outcome = Profile(shifts=1).evaluate(
        Trial(dataset=Dataset(name="x", corpus=corpus), method=Mean(), gold={}, folds=())
    )
    own = {"threshold": 0.4}
    return make_run(evaluation="corpus", metrics=outcome.metrics, tables=outcome.tables, own=own, **facts)


@pytest.mark.parametrize(
    ("other", "title"),
    [
        ({"protocol": "paper"}, "Prediction by an LSTM (lstm.protocol=paper)"),
        ({"seeds": 4}, "Prediction by an LSTM (lstm.seeds=4)"),
        ({"split": "kfold"}, "Prediction by an LSTM (split=kfold)"),
        ({"features": "auto", "own_features": True}, "Prediction by an LSTM (features=own tables)"),
        ({"features_hash": "abc"}, "Prediction by an LSTM (features.version=2)"),
        ({"versions": {"raterfuse": "9"}}, "Prediction by an LSTM (release=9)"),
        ({"data_hash": "2"}, "talks (version 2, current)"),
    ],
)
def test_runs_that_differ_in_more_than_the_fusion_never_share_a_table(make_run, other, title):
    runs = [make_run("mean"), make_run("ewe", **other)]
    assert [table.data["method"].tolist() for table in named(runs, "table-5")] == [["ewe"], ["mean"]]
    assert title in sections(runs)
    assert "Against the" not in text(runs)


def test_the_last_of_equal_runs_counts(make_run):
    runs = [make_run(noise=2.0), make_run(noise=0.5)]
    assert named(runs, "table-5")[0].data["ccc_mean"].tolist() == [runs[1].metrics["lstm/ccc_mean"]]


def test_the_order_in_which_jobs_finished_does_not_change_a_table(make_run):
    runs = [make_run(name) for name in ("ewe", "mean", "dba")]
    for order in (runs, runs[::-1]):
        assert named(order, "table-5")[0].data["method"].tolist() == ["mean", "dba", "ewe"]


def test_one_method_on_two_kinds_of_features_is_two_rows(make_run):
    runs = [
        make_run("lagged_mean", evaluation="truth", metrics={"r": r}, features=kind, needs_stimulus=True)
        for r, kind in ((0.9, "auto"), (0.5, "time"))
    ]
    rows = named(runs, "table-9")[0].data["Method"].tolist()
    assert rows == ["lagged_mean features=eGeMAPS", "lagged_mean features=time"]


def test_the_papers_protocol_is_marked_in_the_page_and_in_every_export(make_run, tmp_path):
    runs = [make_run(protocol="paper", simulated=True)]
    assert "which is optimistic" in text(runs)
    page = write_report(runs, tmp_path / "out")
    for path in (page, *page.parent.glob("tables/*table-5.*")):
        assert f"simulated; {OPTIMISTIC}" in path.read_text()
    assert len(list(page.parent.glob("tables/*table-5.*"))) == 2
    assert "optimistic" not in text([make_run()])


def test_controls_stand_apart_from_the_baselines(make_run):
    runs = [make_run(), make_run("mean", {"smooth_after_s": 10}), make_run(features="time", noise=5.0)]
    assert [table.data["method"].tolist() for table in named(runs, "table-5")] == [["mean"]]
    (controls,) = named(runs, "lstm-controls")
    assert controls.data["method"].tolist() == ["mean", "mean smooth_after_s=10", "mean, features=time"]
    assert "No control was run" in text(runs[:1])
    assert "features=time is a control" in text(runs[2:])


def test_the_tests_over_seeds_match_scipy(make_run):
    runs = [make_run(name, noise=1 + index / 50) for index, name in enumerate((*quoted.BASELINES, "theirs"))]
    runs += [make_run("em", {"w_d": 4}, noise=1.1), make_run("em", {"w_d": 5}, noise=0.95)]
    seeds, said = [run.table("lstm", "seeds")["ccc"] for run in runs], text(runs)
    assert f"five baselines: F(4, 10) = {stats.f_oneway(*seeds[:5]).statistic:.3f}" in said
    best = int(np.argmax([scores.mean() for scores in seeds[:5]]))
    assert (
        f"(em w_d=5), by a t-test over seeds: t(4) = {stats.ttest_ind(seeds[best], seeds[7])[0]:.2f}" in said
    )


def test_intervals_find_a_real_gain_and_no_false_one(make_run):
    runs = [
        make_run("theirs", noise=0.5),
        make_run(),
        make_run("ewe", noise=1.001),
        make_run("dba", noise=2.0),
    ]
    table = named(runs, "lstm-intervals-all")[0].data.set_index("method")
    assert table.loc["theirs", "difference"] == pytest.approx(
        runs[0].metrics["lstm/ccc_mean"] - runs[1].metrics["lstm/ccc_mean"]
    )
    assert np.sign(table[["lower", "upper"]]).to_numpy().tolist() == [[1, 1], [-1, 1], [-1, -1]]
    assert "for theirs. Against the plain mean that is +" in text(runs)


def test_one_seed_and_one_participant_say_what_they_cannot_give(make_run):
    said = text([make_run(name, seeds=1, people=1) for name in ("mean", "ewe")])
    assert "need two seeds" in said
    assert "need two or more of them" in said


def test_the_paper_is_quoted_only_on_its_data_and_for_its_settings(make_run):
    def cells(**facts):
        return [make_run("em", CHOSEN | more, **facts) for more in ({}, {"savgol": False})]

    (table,) = named(cells(dataset="VerBIO"), "table-6")
    np.testing.assert_array_equal(table.data["paper_quoted_ccc_mean"], [0.3320, np.nan])
    assert table.shown[f"{quoted.HEAD}, selective start"].tolist()[0] == "0.3320 ± 0.029"
    for facts in ({}, {"dataset": "VerBIO", "simulated": True}):
        assert "paper_quoted_ccc_mean" not in named(cells(**facts), "table-6")[0].data


def test_table_9_quotes_its_task_and_says_who_saw_the_truth(make_run):
    def table(data):
        scored = {"evaluation": "truth", "metrics": {"r": 0.9, "mse": 0.1}, "data": data}
        return named([make_run(**scored), make_run("feature_em", needs_stimulus=True, **scored)], "table-9")[
            0
        ]

    found = table(GREEN)
    assert found.data[f"{quoted.HEAD}: Pearson's r"].tolist() == [0.9540, 0.975, 0.971]
    assert "the truth itself, and it is used by feature_em" in found.note
    assert not any(quoted.HEAD in name for name in table(GREEN | {"rate_hz": 10.0}).data)


def test_a_large_grid_is_cut_to_the_papers_cell_and_the_best(make_run):
    cells = [
        {"initialization": "selective", "w_d": w_d, "w_a": w_a} for w_d in (4, 5, 6) for w_a in (0, 1, 2)
    ]
    runs = [make_run("em", cell, evaluation="truth", metrics={"r": -i}) for i, cell in enumerate(cells)]
    assert named(runs, "table-9")[0].data["Method"].tolist() == [runs[0].name, runs[-1].name]
    assert len(named(runs, "table-9-all")[0].data) == 9
    assert len(named(runs, "truth-heatmap")) == 1


def test_missing_parts_say_what_they_need(make_run):
    metrics = {"self_report_r": 0.2, "self_report_clips": 9, "scl_clips": 0}
    runs = [make_run(evaluation="association", metrics=metrics, own={"window_s": 10}, features="time")]
    assert "It needs EDA" in text(runs)
    assert "correlated with its self-report" in text(runs)
    under = named(runs, "index")[0].data.set_index("Part")["Under"]
    assert (under["Table 7"], under["Table 8"]) == ("talks", "Missing: needs experiment=crowd")


def test_a_users_own_evaluation_gets_a_table(make_run):
    runs = [make_run(name, evaluation="mine", metrics={"x": 2.0}, own={"_target_": "a.B"}) for name in "pq"]
    assert named(runs, "mine")[0].data.to_dict("list") == {"Method": ["p", "q"], "mine/x": [2.0, 2.0]}
    runs.append(
        make_run("p", evaluation="mine", metrics={"x": 0.0}, own={"_target_": "a.B"}, features="time")
    )
    assert [table.data["mine/x"].tolist() for table in named(runs, "mine")] == [[2, 2], [0]]


def test_verbio_gets_the_papers_description_beside_its_own(make_run):
    corpus, _ = simulate(12, 40, raters=dict.fromkeys("ab", SimulatedRater(noise=0.8)))
    runs = [profiled(make_run, corpus, dataset="VerBIO")]
    assert named(runs, "table-2")[0].data.iloc[0].tolist() == ["Clips", "12", "339"]
    assert named(runs, "table-4")[0].data["paper_quoted_t"].tolist() == [4.12, 10.84]
    assert "The acoustic rows of Table 4 need audio" in text(runs)


@pytest.mark.filterwarnings("error")
def test_flat_ratings_and_awkward_names_are_drawn_and_stay_text(make_run, tmp_path):
    names = ("=1+1", "<script>", r"$\oops$", "_NA", "007", "NA")
    clip = rf.Ratings(np.full((6, 5), 2.0), raters=names, rate_hz=1.0)
    run = profiled(make_run, {"../<b>": clip}, dataset="../<script>x")
    assert run.table("corpus", "shapes")["rater"].tolist() == sorted(names)
    page = write_report([run], tmp_path / "out").read_text()
    assert "<script>" not in page
    assert "Table 4 needs clips of both" in page
    assert len(list(tmp_path.glob("out/figures/script-x-figure-?.pdf"))) == 4


def test_the_highest_baseline_is_not_called_the_best_while_another_method_is_higher(make_run):
    said = text([make_run(), make_run("consensus", noise=0.5), make_run("em", noise=0.9)])
    assert "The highest of the paper's own baselines (mean)" in said
    assert "consensus scores higher than mean, but the paper does not have it." in said


def test_clips_are_not_called_speakers_when_no_grouping_is_known(make_run, tmp_path):
    runs = [make_run(name, speakers=False, split="kfold") for name in ("mean", "ewe")]
    runs.append(
        profiled(make_run, simulate(12, 40, raters=dict.fromkeys("ab", SimulatedRater(noise=0.8)))[0])
    )
    page = write_page(tmp_path / "page.html", "", outline(runs), exports=False).read_text("utf-8").lower()
    assert "over 12 test clips" in page and "the clips were divided into 5 folds" in page
    assert "participant" not in page and "speaker" not in page


def test_features_are_compared_in_one_table_by_name(make_run):
    kinds = {"egemaps": 1.0, "whisper-base": 0.5, "time": 4.0}
    runs = [
        make_run(features=name.partition("-")[0], features_name=name, features_hash=name, noise=noise)
        for name, noise in kinds.items()
    ]
    (table,) = named(runs, "lstm-features")
    assert table.data["features"].tolist() == list(kinds)
    gain = runs[1].metrics["lstm/ccc_mean"] - runs[0].metrics["lstm/ccc_mean"]
    assert table.data["difference"][1] == pytest.approx(gain) and table.data["lower"][1] > 0
    assert not named(runs[::2], "lstm-features")


def test_the_shift_the_raters_and_the_rate_are_given(make_run):
    shifts = [
        {"seconds": 0.75, "source": "panel", "clips": 9},
        {"seconds": 0.25, "source": "panel", "clips": 1},
    ]
    runs = [make_run(), make_run("consensus", shifts=shifts, raters=7, clips=10, rate_hz=2.0, scale=[1, 5])]
    assert named(runs, "shifts")[0].data["Earlier by (s)"].tolist() == [0.75, 0.25]
    said = text(runs)
    assert "consensus was moved 0.75 s earlier for the raters' reaction time (an estimate" in said
    assert "7 raters rated 10 clips on a scale from 1 to 5, and the ratings were analysed at 2 Hz" in said


def test_a_later_sweep_changes_no_exported_name_or_number(make_run, tmp_path):
    def exported(runs, folder):
        write_report(runs, tmp_path / folder)
        return {file.name: file.read_bytes() for file in (tmp_path / folder).glob("tables/*table-5*.csv")}

    runs, earlier = [], {}
    for noise, later in enumerate(
        [{}, {"split": "kfold"}, {"data_hash": "2"}, {"seeds": 4}, {"data_hash": "3"}], 1
    ):
        runs.append(make_run(noise=noise, **later))
        now = exported(runs, "kept")
        assert earlier.items() < now.items()
        earlier = now
    assert exported(runs, "fresh") == earlier
    assert outline(runs)[0].title == "talks (version 3, current)"

    # Without the first data, their name is not passed on, and it comes back with them.
    assert exported(runs[2:3], "kept").items() < earlier.items()
    assert "talks-table-5.csv" not in exported([make_run(data_hash="4")], "kept")
    assert exported(runs, "kept") == earlier


def test_a_run_that_lost_a_table_is_named(make_run):
    run = make_run()
    (run.folder / "tables/fusion/split.csv").unlink()
    with pytest.raises(rf.InputError, match=r"run0/tables/fusion/split\.csv is missing"):
        outline([run])
