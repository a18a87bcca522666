import pandas as pd

from raterfuse.report.page.document import Section, Table, write_page


def table(name, cell=0.123456):
    return Table(name, "50% of R&D_1", pd.DataFrame({"name": [r"=\input{x}"], "value": [cell]}))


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
