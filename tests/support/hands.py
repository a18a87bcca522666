"""What a scripted rater does on the page. Everything goes by the media's clock, none by the wall's."""

from playwright.sync_api import expect

from tests.support.studio_browser import ready, until

# The pointer is moved from inside the page: on a busy machine, moves sent from outside would come late.
_FOLLOW = """([values, durationS]) => new Promise((resolve) => {
    const [media, pad] = ["video, audio", ".pad"].map((name) => document.querySelector(name));
    const timer = setInterval(() => {
        const row = Math.floor(media.currentTime / durationS * values.length);
        const [up, right] = values[row] ?? values.at(-1);
        const { x, y } = new DOMPoint(90 * right, -90 * up).matrixTransform(pad.getScreenCTM());
        pad.dispatchEvent(new PointerEvent("pointermove", { clientX: x, clientY: y, bubbles: true }));
        if (media.ended || media.currentTime > durationS) resolve(clearInterval(timer));
    }, 30);
})"""


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def pause_at(page, time_s):
    """Press Space from inside the page, as soon as the media is that far. Returns where it stopped."""
    space = "new KeyboardEvent('keydown', { code: 'Space', key: ' ', bubbles: true })"
    return until(
        page, f"media.currentTime >= {time_s} || media.ended", f"document.body.dispatchEvent({space})"
    )


def pause_soon(page):
    return pause_at(page, until(page, "true") + 0.1)


def play_to(page, time_s):
    ready(page)
    page.keyboard.press("Space")
    return pause_at(page, time_s)


def play_out(page):
    ready(page)
    page.keyboard.press("Space")
    until(page, "media.ended")


def seek(page, time_s):
    page.locator("input").evaluate(
        "(bar, to) => { bar.value = to; bar.dispatchEvent(new Event('input')) }", time_s
    )
    return ready(page)


def press_at(page, keys):
    """Play the whole clip, pressing each key at its time."""
    for time_s, key in keys:
        if play_to(page, time_s) > time_s + 0.1:  # the machine was too busy to stop in time
            seek(page, time_s)
        page.keyboard.press(key)
    play_out(page)


def follow(page, values, duration_s):
    """Pick up the dot, and move it through `values`, rows of up and right, over `duration_s`."""
    ready(page)
    page.locator(".dot").click()
    page.evaluate(_FOLLOW, [values, duration_s])


def compare(page, nearer):
    """Play one question, and answer by `nearer`, which gets the times at which its excerpts began."""
    ready(page)
    page.evaluate("""() => {
        window.starts = [];
        document.querySelector("video, audio").onseeking = ({ target }) => starts.push(target.currentTime);
    }""")
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="A is nearer")).to_be_enabled()
    starts = page.evaluate("starts")
    page.keyboard.press(nearer(*starts))
    return starts
