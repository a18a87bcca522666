from raterfuse.app.sweep import worker


def test_a_worker_tells_the_sweep_how_far_its_loop_is(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "_PROGRESS_EVERY_S", -1)
    file = tmp_path / "progress"
    seen = [(item, file.read_text()) for item in worker._reported(file, "ab", desc="Training", unit="seed")]
    assert seen == [("a", "Training 0/2"), ("b", "Training 1/2")]
