"""Studies on disk, and raters who speak to the server as the page does."""

import json
import secrets
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from raterfuse.simulation.voice import AUDIO_HZ, write_wav
from raterfuse.studio.open_study import open_study
from raterfuse.studio.server import studio
from raterfuse.studio.store import database as store
from raterfuse.studio.store.links import OPEN_LINK, RESEARCHER
from tests.support.studio_server import in_thread


def write_sound(path: Path, duration_s, pitch_hz=220):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_wav(path, 0.1 * np.sin(2 * np.pi * pitch_hz * np.arange(duration_s * AUDIO_HZ) / AUDIO_HZ))


def write_study(folder: Path, duration_s=10, **settings):
    """Two raters, the clip `one` and FeelTrace, unless `settings` say otherwise. JSON is YAML."""
    for pitch, name in enumerate(("one", "two", "practice"), start=2):
        if not (folder / f"{name}.wav").exists():
            write_sound(folder / f"{name}.wav", duration_s, 100 * pitch)
    usual = {
        "raters": ["ana", "ben"],
        "clips": ["one.wav"],
        "practice": "practice.wav",
        "tools": ["feeltrace"],
    }
    (folder / "study.yaml").write_text(json.dumps(usual | settings, ensure_ascii=False), encoding="utf-8")
    return folder / "study.yaml"


def set_calibration(study: Path, truth, rate_hz):
    """Give a new study a calibration trace of the test's own, to keep it short."""
    store.create(store.store_of(study))
    with closing(store.connect(store.store_of(study))) as db, db:
        db.execute("INSERT INTO calibration VALUES (?, ?)", (rate_hz, json.dumps(list(truth))))


class Visitor:
    def __init__(self, client, token):
        self.client, self.base = client, f"/{token}/"
        self.link = str(client.base_url.join(self.base))

    def get(self, path, **options):
        return self.client.get(self.base + path, **options)

    def post(self, path, **options):
        return self.client.post(self.base + path, **options)

    def next(self):
        return self.post("api/next").raise_for_status().json()

    def send(self, step, *events, first_number=0):
        numbered = [[number, *event, 0, 0][:5] for number, event in enumerate(events, first_number)]
        return self.post("api/events", json={"take": step["take"], "events": numbered})

    def finish(self, step, *events):
        self.send(step, *events, ("done", 0)).raise_for_status()

    def first_clip(self):
        while (step := self.next())["role"] != "rating":
            self.finish(step)
        return step

    def work_through(self, events_for):
        while step := self.next():
            self.finish(step, *([] if step["role"] == "practice" else events_for(step)))


@contextmanager
def serving(path: Path):
    """Yields a `Visitor` for each rater, by name, one for "researcher", and one for any "open link"."""
    titles = {RESEARCHER: "researcher", OPEN_LINK: "open link"}
    with open_study(path) as study, studio(study, "http://host") as app, in_thread(app) as client:
        yield {titles.get(name, name): Visitor(client, token) for name, token in study.tokens.items()}


def trace(times, first, second=None):
    """FeelTrace events for a rater who plays straight through."""
    rows = np.column_stack([times, first, np.zeros(len(times)) if second is None else second]).tolist()
    return [("play", *rows[0]), *(("move", *row) for row in rows[1:])]


def join(open_link: Visitor, worker_id=None, ticket=None):
    """Consent through the open link. Returns the new rater, or the server's reason for refusing."""
    body = {"ticket": ticket or secrets.token_hex(16), "worker_id": worker_id, "consents": True}
    answer = open_link.post("api/join", json=body)
    if answer.status_code == 422:
        return answer.text
    return Visitor(open_link.client, answer.raise_for_status().json()["link"].split("/")[1])
