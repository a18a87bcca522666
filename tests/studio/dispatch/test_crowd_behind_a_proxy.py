import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components

from tests.support.crowd import NGINX, answering, https_proxy, write_clips
from tests.support.scripted import Visitor, join, write_study
from tests.support.studio_server import Server

CLIPS, PER_CLIP, PER_RATER, PLACES = 50, 12, 4, 150
KINDS = {"careful": 120, "idle": 15, "random": 15, "leaves at once": 20, "leaves in a clip": 30}
PATIENCE_S = 600


@pytest.mark.long
@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_two_hundred_raters_finish_an_open_study_as_designed(tmp_path):
    study = write_study(
        tmp_path,
        raters=[],
        tools={"feeltrace": {"dimensions": "joy"}},
        clips=write_clips(tmp_path, CLIPS, 30),
        crowd={"places": PLACES, "consent": "May we?", "worker_id": "PID", "completion_code": "C7K2"},
        design={"raters_per_clip": PER_CLIP, "clips_per_rater": PER_RATER},
        abandoned_after_s=45,
    )
    stayers = [kind for kind in KINDS for _ in range(KINDS[kind]) if "leaves" not in kind]
    leavers = [kind for kind in KINDS for _ in range(KINDS[kind]) if "leaves" in kind]
    # Those who leave are among the first 150, so the last 50 can only get in by taking their places.
    rng = np.random.default_rng(0)
    rng.shuffle(stayers)
    kinds = [*rng.permutation(leavers + stayers[:100]), *stayers[100:]]
    hands = [
        answering(study, "careful" if "leaves" in kind else kind, seed) for seed, kind in enumerate(kinds)
    ]

    with (
        Server(tmp_path, "study.yaml") as server,
        https_proxy(tmp_path / "proxy", server.port) as (address, trust),
        httpx.Client(
            base_url=address, verify=trust, trust_env=False, timeout=90, follow_redirects=True
        ) as web,
    ):
        researcher, door = (Visitor(web, link.split("/")[-2]) for link in (server.researcher, *server.links))

        def take_part(number):
            assert "join/main.js" in door.get(f"),?PID=w{number}").text
            deadline = time.monotonic() + PATIENCE_S
            while isinstance(rater := join(door, f"w{number}"), str):
                assert "full" in rater and time.monotonic() < deadline
                time.sleep(2)
            if kinds[number] == "leaves at once":
                return None
            step = rater.first_clip()
            assert rater.get(step["media"], headers={"range": "bytes=0-99"}).status_code == 206
            if kinds[number] == "leaves in a clip":
                rater.send(step, *hands[number](step)[:20]).raise_for_status()
                return None
            rater.work_through(hands[number])
            return rater.get("api/overview").json()["ending"]["code"]

        with ThreadPoolExecutor(50) as threads:
            codes = [*threads.map(take_part, range(PLACES)), *threads.map(take_part, range(PLACES, 200))]
        assert "full" in join(door, "late")
        progress = researcher.get("api/progress").json()
        flagged = researcher.get("api/agreement", params={"tool": "feeltrace", "dimension": "joy"}).json()[
            "flagged"
        ]
        (tmp_path / "export.zip").write_bytes(researcher.get("api/export").raise_for_status().content)

    assert codes == [None if "leaves" in kind else "C7K2" for kind in kinds]
    assert Counter(row["status"] for row in progress["raters"]) == {"finished": 150, "timed out": 50}
    kind_of = {row["name"]: kinds[int(row["worker_id"][1:])] for row in progress["raters"]}
    named = {rater for group in flagged for rater in group["raters"]}
    assert {rater for rater, kind in kind_of.items() if kind == "idle"} <= named

    with zipfile.ZipFile(tmp_path / "export.zip") as archive:
        ratings = pd.read_csv(archive.open("study-export/feeltrace-joy/ratings.csv"))
    assert ratings["value"].notna().all()
    rated = pd.crosstab(ratings["clip"], ratings["rater"]).to_numpy() > 0
    assert rated.sum(axis=1).tolist() == [PER_CLIP] * CLIPS
    assert rated.sum(axis=0).tolist() == [PER_RATER] * PLACES
    assert connected_components(rated.T @ rated)[0] == 1
