"""The researcher's page in a browser."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.crowd import answering, write_clips
from tests.support.scripted import serving, write_study

KINDS = {
    "<i>ana</i>": "careful",
    "ben": "careful",
    "cy": "careful",
    "di": "careful",
    "ed": "inverted",
    "flo": "idle",
}
LONG_NAME = "interview_" * 15


@pytest.fixture
def people(tmp_path):
    first, *others = write_clips(tmp_path, 3, 30)
    clips = [{"file": first, "name": LONG_NAME}, *others]
    study = write_study(tmp_path, raters=list(KINDS), clips=clips, tools={"feeltrace": {"dimensions": "joy"}})
    with serving(study) as people:
        for seed, (name, kind) in enumerate(KINDS.items()):
            people[name].work_through(answering(study, kind, seed))
        yield people


def test_the_page_names_doubtful_raters_keeps_its_figures_in_sight_and_exports(page, people):
    page.goto(people["researcher"].link)
    expect(page.locator("#progress .steps")).to_have_text(["3/3"] * 6)
    expect(page.locator("#flagged")).to_contain_text("Inverted: ed")
    expect(page.locator("#flagged")).to_contain_text(": flo")
    page.get_by_role("button", name=LONG_NAME).click()
    expect(page.locator("#clip")).to_have_text(LONG_NAME)
    expect(page.locator("#traces")).to_contain_text("<i>ana</i>")
    assert page.locator("#agreement").evaluate("box => box.scrollWidth <= box.clientWidth")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as CSV").click()
    assert download.value.suggested_filename == "study-export.zip"
    assert "study-export/feeltrace-joy/ratings.csv" in zipfile.ZipFile(download.value.path()).namelist()


def test_a_hung_server_and_a_dead_link_are_told_apart(page, tmp_path):
    with serving(write_study(tmp_path)) as people:
        page.clock.install()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(people["researcher"].link)
        trouble = page.locator("#trouble")
        expect(page.locator("#progress .status")).to_have_text(["not started"] * 2)

        with page.expect_response("**/replace-link"):
            page.get_by_role("row", name="ana").get_by_role("button", name="Replace").click()
        assert people["ana"].get("").status_code == 410

        def wait_for(words):
            for _ in range(8):
                if words not in trouble.inner_text():
                    page.clock.run_for(5000)
            expect(trouble).to_contain_text(words)

        unanswered = []
        page.route("**/api/progress*", lambda route: unanswered.append(route))
        wait_for("not answering")

        people["researcher"].post("api/replace-link", json={"name": ""})
        for route in unanswered:
            route.continue_()
        page.unroute("**/api/progress*")
        wait_for("no longer valid")
        expect(trouble).not_to_contain_text("not answering")
