"""`Monitor`, the client of one model."""

from __future__ import annotations

import os
import time
import weakref
from collections.abc import Mapping
from datetime import datetime
from types import TracebackType
from urllib.parse import urlencode

from ._connection import Connection
from ._records import encode, plain
from ._sender import Kind, Sender, Totals

_monitors: weakref.WeakSet[Monitor] = weakref.WeakSet()


class Monitor:
    """One model of a monitor. `prediction` and `label` never wait for it, and never raise.

    >>> with Monitor("http://127.0.0.1:8080", "fraud") as m:
    ...     m.prediction(id="p1", score=0.93, country="BR")
    ...     m.label(id="p1", label=1)

    At most `max_buffer` records wait, and a further one is dropped. At `close`, and at exit, those that wait get
    `drain_timeout` seconds to be sent. What is dropped or rejected is in `totals`, and is logged to "metricfold".
    With `replace`, a label that differs replaces the one that its id has.
    """

    def __init__(
        self,
        url: str,
        model: str,
        token: str | None = None,
        *,
        replace: bool = False,
        max_buffer: int = 1_000_000,
        drain_timeout: float = 10,
    ) -> None:
        if max_buffer < 1:
            raise ValueError("max_buffer must be at least 1.")
        self._connection = Connection(url, model, token)
        self._replace = replace
        self._max_buffer = max_buffer
        self._drain_timeout = drain_timeout
        self._start_afresh()
        _monitors.add(self)

    def prediction(
        self, *, id: object = None, score: object = None, prediction: object = None, **fields: object
    ) -> None:
        """Queues what the model said. It may also have `scores`, `label`, `time`, `weight`, `unobserved` or a slice."""
        # An event that has to wait for the monitor still counts at the time that it was made.
        if fields.get("time") is None:
            fields["defaultTime"] = round(time.time() * 1000)
        self._add("events", {"id": id, "score": score, "prediction": prediction, **fields})

    def label(self, *, id: object, label: object, weight: object = None, time: object = None) -> None:
        """Queues the truth about a prediction, before it or after. `time` is the prediction's, if ids are reused."""
        self._add("labels", {"id": id, "label": label, "weight": weight, "time": time})

    @property
    def totals(self) -> Totals:
        """How many of this process's records were accepted, rejected and dropped, and how many wait."""
        return self._sender.totals

    def flush(self, timeout: float = 10) -> bool:
        """Waits until no record waits. False if some still do after `timeout` seconds."""
        return self._sender.flush(timeout)

    def report(
        self,
        *,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        slices: Mapping[str, object] | None = None,
    ) -> dict[str, object]:
        """Sends what waits, and then fetches the model's report. An undefined figure is None. Raises `MonitorError`."""
        self.flush()
        asked = {"from": since, "to": until, **{f"slice.{field}": value for field, value in (slices or {}).items()}}
        values = {name: plain(value) for name, value in asked.items() if value is not None}
        query = {name: str(value).lower() if isinstance(value, bool) else value for name, value in values.items()}
        return self._connection.ask(f"report?{urlencode(query)}", "kind")

    def close(self) -> None:
        """Sends what waits."""
        self._sender.close()

    def __enter__(self) -> Monitor:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()

    def _start_afresh(self) -> None:
        self._sender = Sender(self._connection, self._max_buffer, self._drain_timeout, self._replace)

    def _add(self, kind: Kind, record: Mapping[str, object]) -> None:
        try:
            line = encode(record)
        except Exception as error:
            self._sender.drop(1, f"A record cannot be written as JSON: {error}.")
        else:
            self._sender.add(kind, line)


def _after_fork() -> None:
    """What waits is the parent's to send. The child has no thread, and its copy of the lock may be held."""
    for monitor in _monitors:
        monitor._start_afresh()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
