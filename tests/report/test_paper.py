"""The whole stress paper through the real commands, at the smallest size that fills every part."""

import pandas as pd
import pytest

from raterfuse.app.cli import main
from raterfuse.report.sections.appendix import PAPER
from tests.support.pages import compiled, needs_tex, opened

SMALL = """
    data=verbio_simulated data.participants=7 data.sessions=1 data.duration_s=36 features.hop_s=2
    fusion.distribution=gaussian fusion.initialization=selective fusion.w_a=1 baselines=[mean]
    evaluation.lstm.seeds=2 evaluation.crowd.seeds=2 model.layers=1 model.hidden=4 model.max_epochs=1
    launcher=serial
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(["run", "-m", "experiment=paper", *SMALL.split()]) == 0
        assert main(["report"]) == 0
    return folder / "report"


def test_every_part_is_filled_and_exported_but_the_one_that_needs_the_green_data(report):
    under = dict(zip(PAPER, pd.read_csv(report / "tables/index.csv")["Under"], strict=True))
    assert under.pop("table-9").startswith("Missing: needs raterfuse download")
    for name, data in under.items():
        assert data == "simulated VerBIO"
        files = ["tables/{}.csv", "tables/{}.tex"] if name.startswith("table") else ["figures/{}.pdf"]
        assert all((report / file.format(f"simulated-verbio-{name}")).is_file() for file in files)
    assert pd.read_csv(report / "tables/simulated-verbio-table-4.csv")["p"].count() == 9
    assert pd.read_csv(report / "tables/simulated-verbio-table-7.csv").notna().all(axis=None)
    assert len(pd.read_csv(report / "tables/simulated-verbio-lstm-controls.csv")) == 4


@pytest.mark.long
@needs_tex
def test_every_exported_table_compiles(report):
    tables = sorted(report.glob("tables/*.tex"))
    assert f"Table {len(tables)}:" in compiled(tables)


def test_the_page_alone_shows_every_figure_and_asks_for_nothing(browser, report, tmp_path):
    alone = tmp_path / "report.html"
    alone.write_bytes((report / "report.html").read_bytes())
    with opened(browser, alone) as page:
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(list(report.glob("figures/*.pdf")))
        assert all(widths)
        with page.expect_download() as download:
            page.locator("#simulated-verbio-table-5").get_by_text("CSV").click()
        expected = (report / "tables/simulated-verbio-table-5.csv").read_bytes()
        assert download.value.path().read_bytes() == expected
