import random
import socket
import subprocess
import sys
import textwrap
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from metricfold import Monitor, MonitorError, Totals


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def run(program, url):
    code = "import sys\nfrom metricfold import Monitor\nurl = sys.argv[1]\n" + textwrap.dedent(program)
    return subprocess.run([sys.executable, "-c", code, url], capture_output=True, text=True, timeout=60, check=True)


def test_each_record_of_many_threads_counts_once_though_requests_are_refused_and_answers_lost(serve, network):
    url = serve({"by": "country"})
    faults = [(429, {"Retry-After": "0"}), "lose", (200, {}), (302, {"Location": "/login"}), None, None, None]
    chance = random.Random(1)
    cases = [(k, int(chance.random() < 0.3), chance.random()) for k in range(12_000)]
    with Monitor(network(url, lambda n: faults[n % len(faults)]), "m", drain_timeout=60) as m:

        def serve_case(case):
            k, label, score = case
            # Half have their label with them, so that nothing but the batch's key keeps those from counting twice.
            m.prediction(id=k, score=score, country="BR", label=label if k % 2 else None)
            if k % 2 == 0:
                m.label(id=k, label=label)

        with ThreadPoolExecutor(4) as threads:
            list(threads.map(serve_case, cases))
    assert m.totals == Totals(accepted=18_000)
    cells = Counter(["tn", "fp", "fn", "tp"][2 * label + (score >= 0.5)] for _, label, score in cases)
    assert Monitor(url, "m").report(slices={"country": "BR"})["overall"]["confusion"] == cells


def test_numpy_values_count_as_they_read(serve):
    with Monitor(serve({"threshold": 0.7, "by": "shop"}), "m") as m:
        when = np.datetime64("2025-03-04T12:00:00.000000000")
        m.prediction(id=np.int64(2**60), score=np.float32(0.7), shop=np.str_("a"), time=when)
        m.prediction(id=np.int64(2**60 + 1), score=np.array(0.7, np.float16), shop=np.nan, note=pd.NA, seen=pd.NaT)
        m.prediction(id=uuid.UUID(int=1), score=np.float64(0.1), prediction=np.bool_(False), shop=np.uint8(3))
        for id, label in [(2**60, np.int8(1)), (2**60 + 1, np.False_), (str(uuid.UUID(int=1)), 1.0)]:
            m.label(id=id, label=label)
        report = m.report()
        assert report["overall"]["confusion"] == {"tp": 1, "fp": 1, "fn": 1, "tn": 0}
        assert sorted(report["slices"]) == ["", "3", "a"]
        day = {"since": "2025-03-04", "until": datetime(2025, 3, 5, tzinfo=timezone.utc)}
        assert list(m.report(**day)["slices"]) == ["a"]
    with Monitor(serve({"task": "multiclass", "classes": [0, 1, 2]}), "m") as m:
        m.prediction(label=np.int64(2), scores=np.array([0.1, 0.2, 0.7], np.float32))
        m.prediction(label=1, scores=dict(zip(np.arange(3), np.array([0.5, 0.3, 0.2]))))
        assert m.report()["accuracy"] == 0.5


def test_what_is_dropped_or_rejected_is_counted_and_logged_and_raises_nothing(serve, caplog):
    looped = []
    looped.append(looped)
    with Monitor(serve(limits={"bodyBytes": 1024}), "m") as m:
        for bad in [object(), float("inf"), b"bytes", looped]:
            m.prediction(id=1, score=bad)
        m.prediction(label="maybe", score=0.5)
        m.prediction(label=1, score=0.5, note="x" * 2000)
        for _ in range(100):
            m.prediction(label=1, score=0.5)
    assert m.totals == Totals(accepted=100, rejected=1, dropped=5)
    assert "the type object cannot be sent" in caplog.text
    assert '1 records rejected so far. label "maybe"' in caplog.text


def test_while_the_monitor_is_down_records_keep_their_times_and_a_full_buffer_drops_the_rest(serve, caplog):
    port = free_port()
    m = Monitor(f"http://127.0.0.1:{port}", "m", max_buffer=3)
    for _ in range(5):
        m.prediction(label=1, score=0.9)
    # A range is exact to the millisecond, and leaves out its end.
    made = datetime.now() + timedelta(milliseconds=2)
    assert not m.flush(1.5)
    assert m.totals == Totals(dropped=2, waiting=3)
    assert "buffer is full" in caplog.text and "cannot be reached" in caplog.text
    serve({"window": {"duration": "1s"}}, port=port)
    assert m.flush(30)
    assert m.report(until=made)["count"] == 3


def test_a_monitor_that_hangs_holds_up_no_prediction():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        m = Monitor(f"http://127.0.0.1:{silent.getsockname()[1]}", "m", drain_timeout=0)
        m.prediction(label=1, score=0.9)
        with silent.accept()[0]:
            for _ in range(5000):
                m.prediction(label=1, score=0.9)
            assert m.totals == Totals(waiting=5001)
    m.close()
    assert m.totals == Totals(dropped=5001)


def test_labels_pass_predictions_that_wait_for_room(serve):
    with Monitor(serve({"maxPending": 1}), "m", drain_timeout=30) as m:
        m.prediction(id=1, score=0.9)
        m.flush()
        m.prediction(id=2, score=0.9)
        assert not m.flush(0.5)
        m.label(id=1, label=1)
    assert m.totals == Totals(accepted=3)


def test_retry_after_is_heeded(serve, network):
    times = []

    def fault(n):
        times.append(time.monotonic())
        return (503, {"Retry-After": "1"}) if n == 1 else None

    with Monitor(network(serve(), fault), "m") as m:
        m.prediction(label=1, score=0.9)
    assert times[1] - times[0] >= 1


def test_the_write_token_sends_and_cannot_fetch_a_report(serve, caplog):
    url = serve(env={"METRICFOLD_WRITE_TOKEN": "w", "METRICFOLD_READ_TOKEN": "r"})
    for token in ["w\n", "s3cret"]:
        with Monitor(url, "m", token, drain_timeout=0.5) as m:
            m.prediction(label=1, score=0.9)
    assert m.totals == Totals(dropped=1)
    assert "answered 401" in caplog.text and "s3cret" not in caplog.text
    with pytest.raises(MonitorError, match="write token may only") as refusal:
        Monitor(url, "m", "w").report()
    assert (refusal.value.status, Monitor(url, "m", "r").report()["count"]) == (403, 1)


def test_forked_workers_send_their_own_records_and_not_their_parents_and_all_flush_at_exit(serve):
    url = serve()
    program = """
        import atexit, multiprocessing, os
        m = Monitor(url, "m")
        atexit.register(lambda: m.prediction(label=0, score=0.1))
        for _ in range(100):
            m.prediction(label=1, score=0.9)
        work = lambda: [m.prediction(label=1, score=0.1) for _ in range(10)]
        workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        m.prediction(label=1, score=0.9)
        if os.fork() == 0:
            m.prediction(label=0, score=0.9)
        else:
            os.wait()
    """
    run(program, url)
    assert Monitor(url, "m").report()["confusion"] == {"tp": 101, "fn": 30, "fp": 1, "tn": 2}


def test_a_process_exits_though_the_monitor_is_down_and_says_what_it_lost():
    program = 'Monitor(url, "m", drain_timeout=0.5).prediction(label=1, score=0.9)'
    assert "1 records dropped so far" in run(program, f"http://127.0.0.1:{free_port()}").stderr
