import numpy as np
import pytest

import raterfuse as rf
from raterfuse.app.cli import main
from tests.support.pages import NARROW, WIDE, opened, shown
from tests.support.panels import camp_panel


@pytest.mark.long
@pytest.mark.parametrize("viewport", [WIDE, NARROW], ids=["wide", "narrow"])
def test_a_clip_in_the_table_opens_in_the_viewer_with_each_camps_trace(browser, viewport, tmp_path):
    corpus = camp_panel(np.random.default_rng(0), [6, 5], clips=3)
    rf.Clips(corpus).to_frame().to_csv(tmp_path / "r.csv", index=False)
    assert main(["check", str(tmp_path / "r.csv"), "--out", str(tmp_path / "out")]) == 0
    with opened(browser, tmp_path / "out/check.html", viewport) as page:
        for clip in corpus:
            page.get_by_role("link", name=clip, exact=True).first.click()
            shown(page, clip)
        assert "camp 2" in page.locator("#viewer").inner_text()
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]
