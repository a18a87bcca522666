"""What a scripted rater does on the page: with a mouse, or with a finger if the device has no mouse.

Everything goes by the media's clock, none by the wall's.
"""

import json
from contextlib import contextmanager

from tests.support.studio_browser import drawn, ready, until, wait_for

# The pointer is moved from inside the page: on a busy machine, moves sent from outside would come late.
_FOLLOW = """([values, durationS]) => new Promise((resolve) => {
    const [media, pad] = ["video, audio", ".pad"].map((name) => document.querySelector(name));
    const timer = setInterval(() => {
        const row = Math.floor(media.currentTime / durationS * values.length);
        const [up, right] = values[row] ?? values.at(-1);
        const { left, top, width } = pad.getBoundingClientRect();
        const [clientX, clientY] = [left + width * (0.5 + 0.45 * right), top + width * (0.5 - 0.45 * up)];
        const move = { ...lastPointer, clientX, clientY, bubbles: true };
        pad.dispatchEvent(new PointerEvent("pointermove", move));
        if (media.ended || media.currentTime > durationS) resolve(clearInterval(timer));
    }, 30);
})"""
_NOTE_POINTER = """addEventListener("pointerdown", ({ pointerId, pointerType }) => {
    window.lastPointer = { pointerId, pointerType };
})"""


def has_touch(page):
    return page.evaluate("matchMedia('(pointer: coarse)').matches")


@contextmanager
def pressing(page, point):
    """Hold the mouse button or a finger down at `point`. Yields a function that drags to another point."""
    if not has_touch(page):
        page.mouse.move(*point)
        page.mouse.down()
        yield lambda to: page.mouse.move(*to)
        page.mouse.up()
        return
    session = page.context.new_cdp_session(page)

    def send(kind, *points):
        session.send(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]}
        )

    send("touchStart", point)
    yield lambda to: send("touchMove", to)
    send("touchEnd")
    session.detach()


def tap(page, point):
    with pressing(page, point):
        pass


def drag(page, start, end):
    with pressing(page, start) as move:
        move([(one + other) / 2 for one, other in zip(start, end, strict=True)])
        move(end)
        drawn(page)


def spot(page, element, across=0.5, down=0.5):
    """A point in the element that the JavaScript expression `element` gives, once there is one."""
    drawn(page)
    box = "(node.scrollIntoView({ block: 'nearest' }), node.getBoundingClientRect().toJSON())"
    box = wait_for(page, f"((node) => node && {box})({element})")
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def button(name):
    """JavaScript for the enabled button whose name starts with `name`."""
    return f"""[...document.querySelectorAll("button:enabled:not([hidden]), [role=button]")].find(
        (node) => (node.getAttribute("aria-label") ?? node.textContent).startsWith({json.dumps(name)}))"""


def can_click(page, name):
    drawn(page)
    return page.evaluate(f"Boolean({button(name)})")


def click(page, name):
    tap(page, spot(page, button(name)))


def on_pad(page, up, right=0):
    return spot(page, "$('.pad')", 0.5 + 0.45 * right, 0.5 - 0.45 * up)


def dot(page):
    """Where FeelTrace's dot is drawn, as up and right on -1 to 1."""
    drawn(page)
    return wait_for(page, "[-$('.dot').getAttribute('cy') / 90, $('.dot').getAttribute('cx') / 90]")


def now(page):
    return until(page, "true")


def play(page):
    """Start playback, and wait until it runs."""
    start_s = ready(page)
    if has_touch(page):
        click(page, "Play")
    else:
        page.keyboard.press("Space")
    return until(page, f"media.currentTime > {start_s + 0.02} || media.ended")


def pause_at(page, time_s):
    """Press Space from inside the page, as soon as the media is that far. Returns where it stopped."""
    space = "new KeyboardEvent('keydown', { code: 'Space', key: ' ', bubbles: true })"
    return until(
        page, f"media.currentTime >= {time_s} || media.ended", f"document.body.dispatchEvent({space})"
    )


def pause_soon(page):
    return pause_at(page, now(page) + 0.1)


def play_to(page, time_s):
    play(page)
    return pause_at(page, time_s)


def play_out(page):
    play(page)
    until(page, "media.ended")


def move_bar(page, time_s):
    wait_for(page, f"($('input').value = {time_s}, $('input').dispatchEvent(new Event('input')))")


def seek(page, time_s):
    move_bar(page, time_s)
    return ready(page)


def choose_level(page, level):
    if has_touch(page):
        click(page, str(level))
    else:
        page.keyboard.press(str(level))


def on_timeline(page, across, level, levels=5):
    return spot(page, "$('.timeline svg')", across, (levels + 0.5 - level) / levels)


def drag_point(page, index, across, level):
    """Drag one of the points of a Likert timeline to a share of its width, and to a level."""
    drag(page, spot(page, f"document.querySelectorAll('.point')[{index}]"), on_timeline(page, across, level))


def follow(page, values, duration_s):
    """Pick up the dot, and move it through `values`, rows of up and right, over `duration_s`."""
    ready(page)
    page.evaluate(_NOTE_POINTER)
    with pressing(page, on_pad(page, *values[0])):
        page.evaluate(_FOLLOW, [values, duration_s])


def compare(page, nearer):
    """Play one question, and answer by `nearer`, which gets the times at which its excerpts began."""
    ready(page)
    wait_for(page, "(window.starts = [], media.onseeking = () => starts.push(media.currentTime), true)")
    click(page, "Play all three")
    wait_for(page, f"Boolean({button('A is nearer')})")
    starts = page.evaluate("starts")
    click(page, f"{nearer(*starts).upper()} is nearer")
    return starts
