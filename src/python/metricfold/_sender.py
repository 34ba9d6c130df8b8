"""The buffer of one process, and the thread that empties it."""

from __future__ import annotations

import logging
import math
import random
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Literal, cast

from ._connection import Connection, MonitorError

Kind = Literal["events", "labels"]

BATCH_RECORDS = 1000
BATCH_BYTES = 2**19
# The most bytes of JSON that wait, whatever `max_buffer` is.
MAX_BYTES = 128 * 2**20
# How many seconds a record waits for others to join its batch, and the longest pause between two tries.
LINGER = 0.2
MAX_PAUSE = 5.0
# A problem of one kind is logged this often at most.
LOG_EVERY = 10.0
# With these, the monitor would refuse the same batch again. Any other, such as a wrong token, may yet be mended.
FINAL = (400, 409, 413, 415)
TOO_LARGE = 413

log = logging.getLogger("metricfold")


@dataclass
class Totals:
    """What has become of this process's records. Those that are `dropped` have not been seen to reach the monitor."""

    accepted: int = 0
    rejected: int = 0
    dropped: int = 0
    waiting: int = 0


@dataclass
class _Batch:
    """Records with the key that makes them count once. It takes no more once it has been sent."""

    lines: list[bytes] = field(default_factory=list)
    size: int = 0
    is_open: bool = True
    key: str = field(default_factory=lambda: str(uuid.uuid4()))


@dataclass
class _Queue:
    """The batches for one route. Each route pauses by itself, since labels may be what makes room for predictions."""

    batches: deque[_Batch] = field(default_factory=deque)
    due: float = 0
    failures: int = 0


class Sender:
    """Sends records in batches.

    Its thread runs only while records wait, and is no daemon. So Python, and a multiprocessing worker too, waits for it
    at exit, for up to `drain_timeout`.
    """

    def __init__(self, connection: Connection, max_buffer: int, drain_timeout: float, replace: bool) -> None:
        self._connection = connection
        self._query = "fields=standard" + ("&replace=true" if replace else "")
        self._max_buffer = max_buffer
        self._drain_timeout = drain_timeout
        self._changed = threading.Condition()
        self._queues: dict[Kind, _Queue] = {"events": _Queue(), "labels": _Queue()}
        self._totals = Totals()
        self._bytes = 0
        self._is_running = False
        self._flushes = 0
        self._deadline = math.inf
        self._next_log: dict[str, float] = {}

    @property
    def totals(self) -> Totals:
        with self._changed:
            return replace(self._totals)

    def add(self, kind: Kind, line: bytes) -> None:
        with self._changed:
            is_full = self._totals.waiting >= self._max_buffer or self._bytes >= MAX_BYTES
            must_start = not is_full and not self._is_running
            if not is_full:
                self._append(self._queues[kind], line)
                self._is_running = True
        if is_full:
            self.drop(1, "The buffer is full.")
        elif must_start:
            self._start()

    def drop(self, count: int, why: str) -> None:
        with self._changed:
            self._totals.dropped += count
        self._warn("dropped", f"{self._totals.dropped} records dropped so far. {why}")

    def flush(self, timeout: float) -> bool:
        with self._changed:
            self._flushes += 1
            self._changed.notify_all()
            try:
                return self._changed.wait_for(lambda: self._totals.waiting == 0, timeout)
            finally:
                self._flushes -= 1

    def close(self) -> None:
        """Sends what waits, and drops what is left after `drain_timeout`."""
        if not self.flush(self._drain_timeout):
            with self._changed:
                self._deadline = 0 if self._is_running else math.inf
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self._is_running)

    def _append(self, queue: _Queue, line: bytes) -> None:
        last = queue.batches[-1] if queue.batches else None
        if last is None:
            queue.due = time.monotonic() + LINGER
        if last is None or not last.is_open or len(last.lines) >= BATCH_RECORDS or last.size + len(line) > BATCH_BYTES:
            last = _Batch()
            queue.batches.append(last)
        last.lines.append(line)
        last.size += len(line)
        self._totals.waiting += 1
        self._bytes += len(line)

    def _start(self) -> None:
        main = threading.main_thread()
        if threading.current_thread() is main and not main.is_alive():
            # This is an exit handler, and Python no longer waits for a new thread.
            self._run()
            return
        try:
            threading.Thread(target=self._run, name="metricfold", daemon=False).start()
        except RuntimeError as error:
            with self._changed:
                self._is_running = False
            self._warn("retry", f"No thread could be started, so the next record will try again: {error}.")

    def _run(self) -> None:
        while kind := self._next():
            self._send(kind, self._queues[kind])

    def _next(self) -> Kind | None:
        """Waits until a batch is due, and returns its route. None ends the thread."""
        with self._changed:
            while self._totals.waiting > 0:
                now = time.monotonic()
                is_exiting = not threading.main_thread().is_alive()
                if is_exiting:
                    self._deadline = min(self._deadline, now + self._drain_timeout)
                if now > self._deadline:
                    self._give_up()
                    break
                is_hurried = is_exiting or self._flushes > 0
                due, kind = min(
                    (queue.due - (LINGER if is_hurried and not queue.failures else 0), kind)
                    for kind, queue in self._queues.items()
                    if queue.batches
                )
                if due <= now:
                    self._queues[kind].batches[0].is_open = False
                    return kind
                self._changed.wait(min(due - now, LINGER))
            self._is_running = False
            self._deadline = math.inf
            self._changed.notify_all()
            return None

    def _give_up(self) -> None:
        lost, self._totals.waiting, self._bytes = self._totals.waiting, 0, 0
        self._queues = {"events": _Queue(), "labels": _Queue()}
        self._next_log.clear()
        self.drop(lost, f"The monitor did not take them within {self._drain_timeout:g} seconds of the end.")

    def _send(self, kind: Kind, queue: _Queue) -> None:
        batch = queue.batches[0]
        try:
            reply = self._connection.ask(
                f"{kind}?{self._query}", "accepted", b"[" + b",".join(batch.lines) + b"]", batch.key
            )
        except MonitorError as error:
            self._note_failure(queue, error)
            return
        rejected = cast("int", reply["rejected"])
        if rejected:
            first = cast("list[dict[str, object]]", reply["errors"])[0]["message"]
            self._warn("rejected", f"{self._totals.rejected + rejected} records rejected so far. {first}")
        self._finish(queue, cast("int", reply["accepted"]), rejected)

    def _note_failure(self, queue: _Queue, error: MonitorError) -> None:
        lines = queue.batches[0].lines
        if error.status == TOO_LARGE and len(lines) > 1:
            halves = [lines[len(lines) // 2 :], lines[: len(lines) // 2]]
            with self._changed:
                queue.batches.popleft()
                queue.batches.extendleft(_Batch(half, sum(map(len, half)), is_open=False) for half in halves)
        elif error.status in FINAL:
            self.drop(len(lines), str(error))
            self._finish(queue, 0, 0)
        else:
            queue.failures += 1
            pause = min(MAX_PAUSE, 0.05 * 2 ** min(queue.failures, 10)) * random.uniform(0.5, 1)
            queue.due = time.monotonic() + max(pause, error.retry_after)
            self._warn("retry", f"{error} It will be tried again.")

    def _finish(self, queue: _Queue, accepted: int, rejected: int) -> None:
        with self._changed:
            batch = queue.batches.popleft()
            queue.failures, queue.due = 0, time.monotonic()
            self._totals.accepted += accepted
            self._totals.rejected += rejected
            self._totals.waiting -= len(batch.lines)
            self._bytes -= batch.size
            self._changed.notify_all()

    def _warn(self, problem: str, message: str) -> None:
        if time.monotonic() >= self._next_log.get(problem, 0):
            self._next_log[problem] = time.monotonic() + LOG_EVERY
            log.warning("%s", message)
