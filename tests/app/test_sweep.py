import pytest

from raterfuse import InputError, fusion
from raterfuse.app.config.axes import parse, parse_line
from raterfuse.app.config.compose import CONF, Composer, leaves
from raterfuse.app.sweep.plan import Sweep

COMPOSER = Composer()


def plans(line, multirun=True, composer=COMPOSER):
    found = Sweep(composer, parse_line(line), multirun).plans()
    for plan in found:
        plan.check()
    return found


def methods(found):
    return [plan.config["choices"]["fusion"] for plan in found]


def own_configs(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return Composer(folder)


def test_a_sweep_is_every_combination_and_the_mean():
    found = plans("fusion=em fusion.w_d=4,5 fusion.w_a=range(0,2)")
    assert methods(found) == ["em"] * 4 + ["mean"]
    windows = [(plan.config["fusion"]["w_d"], plan.config["fusion"]["w_a"]) for plan in found[:4]]
    assert windows == [(4, 0), (4, 1), (5, 0), (5, 1)]


def test_a_single_run_has_no_baseline():
    assert methods(plans("fusion=em", multirun=False)) == ["em"]


def test_a_setting_goes_only_to_the_methods_that_have_it():
    assert methods(plans("fusion=mean,ewe,em fusion.w_d=4,5")) == ["mean", "ewe", "em", "em"]


def test_the_default_spelt_out_is_the_same_cell():
    assert methods(plans("fusion=em fusion.w_d=6,6.0")) == ["em", "mean"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fusion=em fusion.wd=4", "Did you mean 'fusion.w_d'"),
        ("fusion=em +fusion.wd=4", "Did you mean 'fusion.w_d'"),
        ("+typo=1", "no setting 'typo'"),
        ("fuson=mean", "Did you mean 'fusion'"),
        ("fusion=mean fusion.w_d=4", "no setting 'fusion.w_d'"),
        ("fusion=emm", "Did you mean 'em'"),
        ("fusion=em fusion.w_d=4,long", "fusion.w_d cannot be 'long'"),
        ("fusion=em fusion.w_d=4,-1", "w_d"),
        ("fusion=em fusion.initialization=mean,selectiv", "selective"),
        ("evaluation=truth evaluation.lstm.seeds=2", "no setting 'evaluation.lstm.seeds'"),
        ("experiment=grid fusion.wd=1", "Did you mean 'fusion.w_d'"),
        ("seed=-1", "seed is -1"),
        ("protocol=pape", "protocol cannot be"),
        ("fusion=3 fusion", "not a setting"),
        ("fusion.w_d=range(0,1000000000)", "the limit"),
        ("fusion.w_d=interval(0,1)", "List the values"),
        ("fusion=glob(*)", "List the values"),
        ("fusion.w_d=true", "fusion.w_d cannot be 'true'"),
        ("data=files data.scale=1,5", "data.scale takes a list"),
        ("baselines=ewe", r"as in baselines=\[ewe\]"),
        ("data.root=ratings", "This run has data=demo"),
        ("evaluation.truth=3", "no setting 'evaluation.truth'"),
        ("seed=${nothing}", "cannot be resolved"),
        ("fusion._target_=nowhere.Method", "cannot be imported"),
        ("fusion._target_=pathlib.Path", "is not a"),
        ("seed=" + "[" * 500, "brackets"),
    ],
)
def test_a_mistake_is_named_before_any_job(line, message):
    with pytest.raises(InputError, match=message):
        plans(line)


def test_several_values_need_multirun():
    with pytest.raises(InputError, match="Add -m"):
        plans("fusion=mean,em", multirun=False)


@pytest.mark.parametrize("name", ["a, b", "ratings (final)", "é=#[1]", "2024.10", "2024", "${HOME}", "it's"])
def test_a_path_that_exists_is_taken_as_typed(name, tmp_path, monkeypatch):
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path)
    (plan,) = Sweep(COMPOSER, parse(["data=green", "fusion=mean", f"data.root={name}"]), True).plans()
    assert plan.config["data"]["root"] == name


def test_paths_that_exist_can_be_swept(tmp_path, monkeypatch):
    names = ["é (old)", "2024"]
    for name in names:
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path)
    found = plans("data=green fusion=mean 'data.root=é (old),2024'")
    assert [plan.config["data"]["root"] for plan in found] == names


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("data.raters=[007,1.10,Zoë,true]", ["007", "1.10", "Zoë", "true"]),
        ("data.dimension=1e3", "1e3"),
        ("data.dimension=null", None),
        ("data.scale=[-1,1e1]", [-1, 10.0]),
        ("data.rate_hz=1", 1.0),
        ("data.stretch=True", True),
        ("output_dir=2027", "2027"),
        ("output_dir=out, final", "out, final"),
        ("tracking.experiment=2027.10", "2027.10"),
    ],
)
def test_a_setting_decides_whether_its_value_is_text(setting, value):
    (plan,) = Sweep(COMPOSER, parse(["data=files", "fusion=mean", setting]), True).plans()
    assert repr(dict(leaves(plan.config))[setting.partition("=")[0]]) == repr(value)


def test_names_with_accents_can_be_swept():
    found = plans("data=files data.root=x fusion=mean data.dimension=éveil,valence")
    assert [plan.config["data"]["dimension"] for plan in found] == ["éveil", "valence"]


def test_the_grid_has_the_sixty_cells_and_five_baselines_of_the_paper():
    found = plans("experiment=grid")
    assert methods(found).count("em") == 60
    assert sorted(methods(plan for plan in found if plan.baseline)) == [
        "dba",
        "ewe",
        "mean",
        "raaw",
        "selective",
    ]


def test_the_command_line_narrows_a_preset():
    found = plans("experiment=grid fusion.distribution=gaussian fusion.w_d=6 fusion.w_a=2 baselines=[]")
    assert [plan.config["fusion"]["initialization"] for plan in found] == ["mean", "selective"]


def test_settings_of_a_preset_give_way_with_the_choice_that_they_were_for():
    found = plans("experiment=demo fusion=ewe evaluation=truth")
    assert set(methods(found)) == {"ewe", "mean"}
    assert all(list(plan.config["evaluation"]) == ["truth"] for plan in found)


def test_a_grid_can_choose_its_own_baselines(tmp_path):
    composer = own_configs(tmp_path, {"experiment/x.yaml": "# @package _global_\ngrids: ['baselines=[ewe]']"})
    assert methods(plans("experiment=x", composer=composer)) == ["em", "ewe"]


def test_every_method_has_its_config():
    assert sorted(file.stem for file in (CONF / "fusion").iterdir()) == fusion.names()


def test_a_users_file_wins_over_the_packaged_one_of_its_name(tmp_path):
    composer = own_configs(tmp_path, {"fusion/em.yaml": "_target_: raterfuse.fusion.em.EM\nw_d: 1"})
    assert plans("fusion=em", composer=composer)[0].config["fusion"]["w_d"] == 1


@pytest.mark.parametrize(
    ("name", "text", "line", "message"),
    [
        ("fusion/x", "_target_: raterfuse.fusion.em.EM\nwd: 1", "fusion=x experiment=demo", "'fusion.wd'"),
        ("fusion/x", "w_d: [", "fusion=x", "cannot be composed"),
        ("fusion/x", "w_d: 1", "fusion=x", "names no _target_"),
        ("experiment/x", "# @package _global_\nsede: 1", "experiment=x", "Did you mean 'seed'"),
        ("experiment/x", "# @package _global_\ngrids: [fusion.wd=1]", "experiment=x", "'fusion.wd'"),
        ("experiment/x", "# @package _global_\ngrids: [experiment=x]", "experiment=x", "without end"),
        ("experiment/x", "grids: [fusion=ewe]", "experiment=x", "must begin with the line `# @package"),
        ("experiment/x", "# @package _global_\nevaluation: truth", "experiment=x", "override /evaluation"),
        ("experiment/x", "# @package _global_\ngrids: [data.root=it's]", "experiment=x", "is not closed"),
        ("evaluation/x", "", "evaluation=x", "must hold its _target_"),
    ],
)
def test_a_mistake_in_a_users_file_is_named(name, text, line, message, tmp_path):
    with pytest.raises(InputError, match=message):
        plans(line, composer=own_configs(tmp_path, {f"{name}.yaml": text}))
