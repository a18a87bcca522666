"""The manual's examples, run as a reader would run them."""

import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

import raterfuse as rf
from raterfuse.app.cli import main
from raterfuse.formats.writers import write_signals
from raterfuse.ratings import Signal
from raterfuse.simulation.raters import PANEL, simulate
from tests.support.scripted import Visitor, trace
from tests.support.studio_server import Server, client

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RELEASED_NAMES = """
    Comparisons Consensus Corpus EM Gold InputError Ratings Signal ccc check cronbach_alpha fuse icc
    krippendorff_alpha load_fit mean_ccc mean_spearman measure_agreement read save_fit
    signed_differential_agreement dataset.Dataset evaluation.affectrank.AffectRank.analyse
    evaluation.trial.Evaluation fusion.comparisons.choose.choose_comparisons fusion.mean.weighted_mean
    fusion.method.Fit fusion.method.Method fusion.method.PerClip fusion.method.gold_of
    fusion.progress.shown_by
"""


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr(sys, "path", list(sys.path))


def follow(tutorial, capfd):
    """Save the tutorial's files and run its commands. The output that it shows must be printed."""
    printed = ""
    for language, text in blocks(ROOT / "docs" / "tutorials" / tutorial):
        if language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                run(shlex.split(line), printed)
                printed += "".join(capfd.readouterr())
        elif language == "text":
            assert text in printed
        else:
            Path(text.splitlines()[0].removeprefix("# ")).write_text(text, "utf-8")
    return printed


def run(words, printed):
    if words[0] == "python":
        subprocess.run([sys.executable, *words[1:]], check=True)
    elif words[1:] == ["ui"]:
        open_dashboard()
    elif words[1] == "annotate" and "--export" not in words:
        rate(words[2:])
    else:
        folders = re.findall(r"Results are in (\S+)\. ", printed)
        arguments = [folders[-1] if word == "RUN" else word for word in words[1:]]
        if words[1] in ("run", "rerun"):  # Hydra sets up its process once
            subprocess.run([sys.executable, "-m", "raterfuse", *arguments], check=True)
        else:
            assert main(arguments) == 0


def open_dashboard():
    with socket.create_server(("127.0.0.1", 0)) as free:
        command = [sys.executable, "-m", "raterfuse", "ui", "--port", str(free.getsockname()[1])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        try:
            address = next(found[0] for line in ui.stdout if (found := re.search(r"http://[^/\s]+", line)))
            with client(address) as browser:
                assert "MLflow" in browser.get("/").text
        finally:
            ui.terminate()


def rate(arguments):
    times = np.arange(0, 20, 0.2)
    with Server(Path(), *arguments) as server, client(f"http://127.0.0.1:{server.port}") as browser:
        for lag, link in enumerate(server.links):
            events = trace(times, 0.8 * np.sin((times - lag / 2) / 2))
            Visitor(browser, link.rstrip("/").rpartition("/")[2]).work_through(lambda _, made=events: made)


def test_the_first_tutorial_goes_from_a_spreadsheet_to_a_figure_and_a_sentence(capfd):
    printed = follow("gold-standard.md", capfd)
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")
    assert "5 raters at 1 Hz" in printed and "turned over 1 who" in printed


def test_the_second_tutorial_sweeps_repeats_and_predicts(capfd):
    printed = follow("sweep.md", capfd)
    assert "6/6 done" in printed and "came back the same" in printed
    prediction = pd.read_csv("predicted/talk.csv")["prediction"]
    assert prediction.between(1, 5).all() and prediction.std() > 0.1


def test_the_third_tutorial_goes_from_a_study_to_its_gold_standards(capfd):
    follow("study.md", capfd)
    assert set(pd.read_csv("export/feeltrace-stress/ratings.csv")["rater"]) == {"first", "second"}
    assert len(list(Path("fused-study/gold").iterdir())) == 2


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "python" in dict(blocks(page))], ids=lambda p: p.name
)
def test_the_python_examples_run(page):
    corpus, _ = simulate(4, 120, raters=dict(zip(["ana", "ben", "cy", "di"], PANEL.values(), strict=True)))
    tables = {name: Signal(clip.values, names=clip.raters, rate_hz=1) for name, clip in corpus.items()}
    write_signals(tables, Path("ratings"))
    names = {"__name__": __name__}
    for language, text in blocks(page):
        if language == "python":
            exec(compile(text, str(page), "exec"), names)
    assert len(names) > 2


@pytest.mark.parametrize("name", RELEASED_NAMES.split())
def test_the_names_that_the_first_manual_showed_are_still_there(name):
    assert resolve_name(f"raterfuse.{name}")


def test_the_notebook_goes_from_a_frame_to_a_figure():
    notebook = NotebookClient(nbformat.read(ROOT / "examples" / "fusing.ipynb", 4), timeout=300).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert Path("speech.pdf").exists() and any("r5" in data.get("text/html", "") for data in shown)


def test_the_site_builds_and_every_link_in_it_leads_somewhere(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path], cwd=ROOT, check=True)
    reference = (tmp_path / "python" / "index.html").read_text("utf-8")
    assert [name for name in rf.__all__ if f'id="raterfuse.{name}"' not in reference] == [
        "Corpus"
    ]  # an alias


@pytest.mark.parametrize("page", ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"])
def test_the_links_outside_the_site_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", (ROOT / page).read_text("utf-8"))
    assert links and not [link for link in links if not (ROOT / link).exists()]
