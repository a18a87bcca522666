"""The system's Firefox, driven by WebDriver BiDi. Playwright drives only Firefox builds of its own.

A `FirefoxPage` has the few methods of Playwright's `Page` that `tests.support.hands` uses.
"""

import base64
import itertools
import json
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import websocket

from tests.support.studio_browser import PATIENCE_MS

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")

# Remote control turns off updates, telemetry and most other background requests by itself.
_PREFERENCES = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "media.cubeb.force_mock_context": True,  # without a sound card, Firefox refuses to play sound
    "ui.primaryPointerCapabilities": 6,  # a mouse, which a machine without a screen does not report
}
_KEYS = {
    "Space": " ",
    "Backspace": "\ue003",
    "Shift": "\ue008",
    "Control": "\ue009",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
    "Delete": "\ue017",
}


@contextmanager
def firefox():
    with tempfile.TemporaryDirectory() as folder:
        profile, log = Path(folder), Path(folder) / "log"
        lines = [
            f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in _PREFERENCES.items()
        ]
        (profile / "user.js").write_text("\n".join(lines))
        command = [FIREFOX, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port=0"]
        with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
            try:
                while not (address := re.search(r"listening on (ws://\S+)\n", log.read_text())):
                    assert process.poll() is None, log.read_text()
                    time.sleep(0.1)
                socket = websocket.create_connection(
                    f"{address[1]}/session", 2 * PATIENCE_MS / 1000, suppress_origin=True, http_no_proxy=["*"]
                )
                with closing(socket):
                    yield Firefox(socket)
            finally:
                process.terminate()


class Firefox:
    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count()
        self.pages, self.errors = [], []
        self.call("session.new", capabilities={"alwaysMatch": {"unhandledPromptBehavior": "accept"}})
        self.call("session.subscribe", events=["log.entryAdded"])

    def call(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv())).get("id") != number:
            if (entry := message.get("params", {})).get("type") == "javascript" and entry["level"] == "error":
                self.errors.append(entry["text"])
        assert message["type"] == "success", message
        return message["result"]

    def new_page(self):
        """In a window of its own, since a tab behind another does not play."""
        self.pages.append(FirefoxPage(self, self.call("browsingContext.create", type="window")["context"]))
        self.pages[-1].set_viewport_size({"width": 1000, "height": 640})
        return self.pages[-1]


class FirefoxPage:
    def __init__(self, browser, window):
        self.context, self._window = browser, window
        self.keyboard = SimpleNamespace(press=self._press)
        self.mouse = SimpleNamespace(
            move=lambda x, y: self._act("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)}),
            down=lambda: self._act("pointer", {"type": "pointerDown", "button": 0}),
            up=lambda: self._act("pointer", {"type": "pointerUp", "button": 0}),
            wheel=lambda x, y: self._act(
                "wheel", {"type": "scroll", "x": 9, "y": 99, "deltaX": x, "deltaY": y}
            ),
        )

    def goto(self, url):
        self._call("browsingContext.navigate", url=url, wait="complete")

    def close(self):
        self._call("browsingContext.close")
        self.context.pages.remove(self)

    def bring_to_front(self):
        self._call("browsingContext.activate")

    def set_viewport_size(self, size):
        self._call("browsingContext.setViewport", viewport=size)

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self._call("browsingContext.captureScreenshot")["data"]))

    def evaluate(self, expression, argument=None):
        """The value of `expression`, or of calling it with `argument` if it is a function."""
        wrapped = f"""(async (value) => JSON.stringify(
            await (typeof value === "function" ? value({json.dumps(argument)}) : value) ?? null
        ))({expression})"""
        target = {"context": self._window}
        reply = self.context.call("script.evaluate", expression=wrapped, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def _press(self, combination):
        keys = [_KEYS.get(name, name) for name in combination.split("+")]
        downs = [{"type": "keyDown", "value": key} for key in keys]
        self._act("key", *downs, *({"type": "keyUp", "value": key} for key in reversed(keys)))

    def _act(self, device, *actions):
        self._call("input.performActions", actions=[{"type": device, "id": device, "actions": actions}])

    def _call(self, method, **params):
        return self.context.call(method, context=self._window, **params)
