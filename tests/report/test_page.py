import errno
import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from raterfuse import plotting
from raterfuse.plotting import fonts
from raterfuse.report.page.document import Link, PageTable, Plot, Section, write_page
from tests.support.pages import NARROW, WIDE, compiled, needs_tex, opened

NAMES = ["Женя", "田中さん", "Zoë", "Ōno", "Ελένη"]
needs_japanese = pytest.mark.skipif(not fonts.family_of("田"), reason="no installed font has Japanese")


def table(name, cell=0.123456):
    return PageTable(name, "50% of R&D_1", pd.DataFrame({"name": [r"=\input{x}"], "value": [cell]}))


def test_a_table_is_exported_in_full_and_as_text(tmp_path):
    write_page(tmp_path / "page.html", "Title", [table("a")])
    assert (tmp_path / "tables/a.csv").read_text() == "name,value\n'=\\input{x},0.123456\n"
    latex = (tmp_path / "tables/a.tex").read_text()
    assert r"\caption{50\% of R\&D\_1}" in latex
    assert r"=\textbackslash{}input\{x\} & 0.123 \\" in latex


def test_tables_of_one_name_get_files_of_their_own(tmp_path):
    write_page(tmp_path / "page.html", "Title", [table("a", 1.0), Section("More", [table("A", 2.0)])])
    assert sorted(pd.read_csv(file)["value"][0] for file in tmp_path.glob("tables/*.csv")) == [1, 2]


def test_a_new_page_removes_the_old_pages_exports_and_nothing_else(tmp_path):
    write_page(tmp_path / "page.html", "Title", [table("old"), table("kept")])
    (tmp_path / "tables/mine.csv").write_text("the user's")
    write_page(tmp_path / "page.html", "Title", [table("kept")])
    assert sorted(path.name for path in (tmp_path / "tables").iterdir()) == [
        "kept.csv",
        "kept.tex",
        "mine.csv",
    ]


def test_captions_name_the_data_and_tables_have_a_label(tmp_path):
    write_page(tmp_path / "page.html", "Title", [Section("A", [table("a")], prefix="talks", subject="talks")])
    latex = (tmp_path / "tables/talks-a.tex").read_text()
    assert ". Data: talks}\n\\label{tab:talks-a}" in latex


@pytest.mark.parametrize("failing", [".html", ".tex", ".json"])
def test_a_full_disk_leaves_the_earlier_page_with_its_own_exports(tmp_path, monkeypatch, failing):
    def contents():
        return {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    def write_text(path, *args, write=Path.write_text, **options):
        if path.suffix == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, *args, **options)

    write_page(tmp_path / "page.html", "Title", [table("old"), table("kept", 1.0)])
    before = contents()
    monkeypatch.setattr(Path, "write_text", write_text)
    with pytest.raises(OSError, match="No space"):
        write_page(tmp_path / "page.html", "Title", [table("kept", 2.0), table("new")])
    assert contents() == before


def named_raters(figure):
    plotting.plot_clip(
        [0, 1], ratings=[[0, i] for i in range(5)], raters=NAMES, ax=figure.subplots(), legend=False
    )
    plotting.add_legend(figure)


@needs_japanese
def test_names_in_other_scripts_are_set_in_a_font_that_has_them(tmp_path):
    write_page(tmp_path / "page.html", "Title", [Plot("names", "Names", named_raters)])
    embedded = b" ".join(re.findall(rb"/BaseFont /\w+\+(\S+)", (tmp_path / "figures/names.pdf").read_bytes()))
    assert b"LastResort" not in embedded and len(set(embedded.split())) == 2


@pytest.mark.long
@needs_japanese
@needs_tex
@pytest.mark.parametrize(
    ("names", "engine"),
    [
        (["Zoë", "Łucja", r"[a] 5% & $x_1$ #{~^\}", '<"b|>', "*±\x07"], "pdflatex"),
        ([*NAMES, "\U0010fffd"], "lualatex"),
    ],
)
def test_a_table_compiles_with_the_engine_that_its_first_line_names(tmp_path, names, engine):
    wide = pd.DataFrame({f"{names[0]} {column}": names for column in range(12)})
    write_page(tmp_path / "page.html", "Title", [PageTable("a", names[1], wide, bold=[0], note=names[2])])
    assert (tmp_path / "tables/a.tex").read_text("utf-8").startswith(f"% Compile with {engine}.")
    text = compiled([tmp_path / "tables/a.tex"])
    assert all(name in text for name in (NAMES if engine == "lualatex" else ["5% & $x"]))


@pytest.mark.parametrize("viewport", [WIDE, NARROW])
def test_the_contents_open_folded_sections_and_figures_stay_readable(browser, tmp_path, viewport):
    inner = Section("Inner", [Plot("plot", "A plot", lambda figure: figure.subplots()), "Deep"], folded=True)
    blocks = [Link("Jump", "#inner"), Section("Outer", [Section("Folded", [inner], folded=True)])]
    with opened(
        browser, write_page(tmp_path / "page.html", "Title", blocks, exports=False), viewport
    ) as page:
        if viewport == NARROW:
            page.get_by_text("Contents").tap()
        page.get_by_role("link", name="Folded").click()
        expect(page.get_by_role("heading", name="Inner")).to_be_in_viewport()
        page.get_by_role("link", name="Jump").click()
        expect(page.get_by_text("Deep")).to_be_visible()
        assert page.locator("img").bounding_box()["width"] > 700
        assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
