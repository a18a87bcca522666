import shlex
from functools import cache

import pytest
from hydra import initialize_config_dir
from hydra.core.global_hydra import GlobalHydra

from raterfuse import InputError
from raterfuse.app.config.axes import leaves, parse
from raterfuse.app.config.command_line import CONF, VERSION_BASE, overrides_for_hydra, searching
from raterfuse.app.config.compose import Composer
from raterfuse.app.sweep.plan import Planner
from tests.support.sweeps import write_files


@cache
def composer_for(*folders):
    with searching(folders), initialize_config_dir(str(CONF), version_base=VERSION_BASE):
        return Composer(GlobalHydra.instance().config_loader(), "config")


def planned(arguments, multirun=True, composer=None):
    composer = composer or composer_for()
    typed = parse(overrides_for_hydra(arguments, [], multirun), composer.loader)
    return Planner(composer, typed, multirun).plans()


def plans(line, multirun=True, composer=None):
    found = planned(shlex.split(line), multirun, composer)
    for plan in found:
        plan.check()
    return found


def methods(found):
    return [plan.config["choices"]["fusion"] for plan in found]


def own_configs(folder, files):
    write_files(folder, files)
    return composer_for(folder)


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
        ("fusion.w_d=interval(0,1)", "hydra/sweeper=optuna"),
        ("fusion.w_d=true", "fusion.w_d cannot be 'true'"),
        ("data.root=ratings", "This run has data=demo"),
        ("evaluation.truth=3", "no evaluation to run"),
        ("~fusion.wd", "no setting '~fusion.wd'"),
        ("fusion.w_d=[4,5]", "takes one value"),
        ("+tracking.tags.a=1 tracking.tags={name:x}", "needs the tag 'name'"),
        ("seed=${nothing}", "cannot be resolved"),
        ("fusion._target_=nowhere.Method", "cannot be imported"),
        ("fusion._target_=pathlib.Path", "is not a"),
        ("seed=" + "[" * 500, "brackets"),
    ],
)
def test_a_mistake_is_named_before_any_job(line, message):
    with pytest.raises(InputError, match=message):
        plans(line)


@pytest.mark.parametrize("line", ["fusion=mean,em", "fusion.w_d=4,5", "fusion.w_d=range(4)", "seed=1,2"])
def test_several_values_need_multirun(line):
    with pytest.raises(InputError, match=" -m"):
        plans(line, multirun=False)


@pytest.mark.parametrize("multirun", [False, True])
def test_commas_make_a_list_where_the_setting_takes_one(multirun):
    (plan,) = plans("data=files data.root=x data.scale=1,5 data.raters=ann fusion=mean", multirun)
    assert (plan.config["data"]["scale"], plan.config["data"]["raters"]) == ([1, 5], ["ann"])


def test_lists_in_brackets_can_be_swept():
    found = plans("data=files data.root=x fusion=mean data.raters=[a,b],[c]")
    assert [plan.config["data"]["raters"] for plan in found] == [["a", "b"], ["c"]]


def test_another_target_drops_the_settings_of_the_file_that_it_lacks():
    (plan,) = plans("fusion._target_=raterfuse.fusion.dba.DBA fusion.window_s=3", multirun=False)
    assert methods([plan]) == ["DBA"]
    assert "w_d" not in plan.config["fusion"]


def test_the_time_in_a_folders_name_is_one_for_all_runs():
    assert len({plan.root.output_dir for plan in plans("fusion.w_d=4,5 output_dir=out/${now:%f}")}) == 1


@pytest.mark.parametrize("name", ["a, b", "ratings (final)", "é=#[1]", "2024.10", "2024", "${HOME}", "it's"])
def test_a_path_that_exists_is_taken_as_typed(name, tmp_path, monkeypatch):
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path)
    (plan,) = planned(["data=green", "fusion=mean", f"data.root={name}"])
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
        ("data.scale=[-1,1e1]", [-1.0, 10.0]),
        ("data.rate_hz=1", 1.0),
        ("data.stretch=True", True),
        ("data.pattern={rater}/{clip}", "{rater}/{clip}"),
        (r"data.sheet=a\,b", "a,b"),
        ("trainer.gradient_clip_val=1e-3", 0.001),
        ("trainer.devices='0'", "0"),
        ("output_dir=2027", "2027"),
        ("output_dir=out, final", "out, final"),
        ("tracking.experiment=2027.10", "2027.10"),
    ],
)
def test_a_setting_decides_whether_its_value_is_text(setting, value):
    (plan,) = planned(["data=files", "fusion=mean", setting])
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
    composer = own_configs(tmp_path, {"experiment/x.yaml": "# @package _global_\ngrids: [baselines: [ewe]]"})
    assert methods(plans("experiment=x", composer=composer)) == ["em", "ewe"]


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
        (
            "experiment/x",
            "# @package _global_\ngrids: [data.root=it's]",
            "experiment=x",
            "No closing quotation",
        ),
        ("evaluation/x", "", "evaluation=x", "must hold its _target_"),
    ],
)
def test_a_mistake_in_a_users_file_is_named(name, text, line, message, tmp_path):
    with pytest.raises(InputError, match=message):
        plans(line, composer=own_configs(tmp_path, {f"{name}.yaml": text}))


def test_a_grid_can_be_a_mapping_or_a_line(tmp_path):
    grids = "grids: [{fusion: em, fusion.w_d: '1,2'}, {fusion: {w_d: 3}}, 'fusion=ewe,dba']"
    found = plans(
        "experiment=x", composer=own_configs(tmp_path, {"experiment/x.yaml": f"# @package _global_\n{grids}"})
    )
    assert methods(found) == ["em", "em", "mean", "em", "ewe", "dba"]
