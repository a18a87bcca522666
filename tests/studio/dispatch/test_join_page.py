"""The open link in a browser."""

from playwright.sync_api import expect

from tests.support.scripted import Visitor, serving, write_study

CROWD = {"places": 2, "consent": "<b>May we?</b>", "completion_code": "C7K2"}


def agree(page):
    page.get_by_role("button", name="I agree").click()


def personal_link(page):
    expect(page.get_by_text("You are taking part as")).to_be_visible()
    return page.url


def test_a_worker_consents_comes_back_in_the_same_browser_only_and_gets_the_code(page, tmp_path):
    with serving(write_study(tmp_path, crowd=CROWD | {"worker_id": "PID"})) as people:
        door = people["open link"].link
        page.goto(f"{door}?PID=W1")
        expect(page.locator(".consent")).to_have_text(CROWD["consent"])
        page.get_by_role("button", name="I do not agree").click()
        assert people["researcher"].get("api/progress").json()["crowd"]["taken"] == 0
        page.reload()
        agree(page)
        own = personal_link(page)
        page.goto(f"{door}?pid=W1")
        assert personal_link(page) == own

        page.evaluate("localStorage.clear()")  # as in another browser
        page.goto(f"{door}?PID={{{{%PID%}}}}")  # a platform's preview
        page.get_by_label("Your ID").fill(" W1 ")
        agree(page)
        expect(page.locator("#trouble")).to_contain_text("already joined")

        Visitor(people["researcher"].client, own.split("/")[-2]).work_through(lambda _: [])
        page.goto(own)
        expect(page.get_by_text("C7K2")).to_be_visible()


def test_people_can_share_a_browser_until_the_places_are_gone(page, tmp_path):
    with serving(write_study(tmp_path, crowd=CROWD)) as people:
        door, links = people["open link"].link, set()
        page.goto(door)
        for _ in range(2):
            agree(page)
            links.add(personal_link(page))
            page.goto(door)
            page.get_by_role("button", name="I am someone else").click()
        expect(page.get_by_text("This study is full")).to_be_visible()
        assert len(links) == 2
