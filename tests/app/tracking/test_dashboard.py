"""MLflow's dashboard as `raterfuse ui` serves it, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.studio_browser import CHROMIUM, PATIENCE_MS, chromium
from tests.support.sweeps import dashboard, logged, run

pytestmark = [pytest.mark.long, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]


def names_in(page, count):
    """The runs' names, from the top down."""
    links = page.locator(".ag-row a[href*='/runs/']").filter(has_text=re.compile(r"^-?\d\.\d{3} "))
    expect(links).to_have_count(count)
    return [link.inner_text() for link in sorted(links.all(), key=lambda link: link.bounding_box()["y"])]


def test_the_first_link_ranks_by_the_latest_sweep_and_the_scores_survive_reload_and_back(project):
    assert run("-m", "fusion=consensus", "evaluation=truth") == 0
    assert run("-m", "fusion=em", "fusion.w_d=0,6", "evaluation=ridge") == 0
    score = "ridge/validation_ccc"
    latest = sorted((r for r in logged() if score in r.data.metrics), key=lambda r: -r.data.metrics[score])
    expected = [f"{r.data.metrics[score]:.3f} {r.data.tags['name']} ({score})" for r in latest]
    with dashboard() as (server, links, terminal), chromium() as browser:
        page = browser.new_page(viewport={"width": 1900, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        elsewhere = []
        page.on(
            "request", lambda sent: sent.url.startswith((server, "data:", "blob:")) or elsewhere.append(sent)
        )
        page.goto(links[0])
        expect(page.get_by_role("columnheader").filter(has_text=score).first).to_be_visible()
        expect(page.locator(".ag-row[row-index='0']").first).to_contain_text(expected[0])
        assert names_in(page, 5)[:3] == expected
        page.reload()
        assert names_in(page, 5)[:3] == expected
        page.get_by_text(expected[0]).first.click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("metrics.json").first.click()
        expect(page.get_by_text(f'"{score}"').first).to_be_visible()
        page.go_back()
        page.go_back()
        assert names_in(page, 5)[:3] == expected
        page.goto(links[-1])
        expect(page.get_by_role("link", name="mine").first).to_be_visible()
        assert terminal.read_text() == ""
        assert not elsewhere
