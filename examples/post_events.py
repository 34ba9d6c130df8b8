"""Posts predictions, and later their labels, to a monitor. It needs only the standard library.

    metricfold serve
    python3 post_events.py http://127.0.0.1:8080

The traffic is simulated. If the monitor has a token, set METRICFOLD_TOKEN.
"""

import http.client
import json
import os
import random
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
import uuid

TRIES = 8


class Monitor:
    """One model of a monitor."""

    def __init__(self, url, model, token=None):
        self.url = f"{url.rstrip('/')}/v1/models/{urllib.parse.quote(model, safe='')}"
        self.token = token

    def post(self, route, records):
        """Sends a batch to "events" or "labels". Every try has the same key, so the batch counts once."""
        reply = self.ask(route, json.dumps(records, allow_nan=False).encode(), str(uuid.uuid4()))
        for error in reply["errors"]:
            print(f"rejected {records[error['index']]}: {error['message']}", file=sys.stderr)
        return reply

    def ask(self, route, body=None, key=None):
        request = urllib.request.Request(f"{self.url}/{route}", body, {"Content-Type": "application/json"})
        if key:
            request.add_header("Idempotency-Key", key)
        if self.token:
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        for attempt in range(TRIES):
            pause = min(30, 0.25 * 2**attempt)
            try:
                with urllib.request.urlopen(request, timeout=60) as response:
                    # A sign-in page is not JSON, and so raises here.
                    return json.load(response)
            except urllib.error.HTTPError as error:
                failure = f"{error.code} {error.read().decode(errors='replace')}"
                if error.code < 500 and error.code not in (408, 429):
                    break
                asked = error.headers.get("Retry-After", "")
                pause = int(asked) if asked.isdigit() else pause
            except (OSError, http.client.HTTPException) as error:
                failure = error
            time.sleep(pause)
        raise RuntimeError(f"The monitor did not take {route}: {failure}")


def main(url):
    monitor = Monitor(url, "spam", os.environ.get("METRICFOLD_TOKEN"))
    chance = random.Random(1)
    cases = [(str(uuid.uuid4()), int(chance.random() < 0.3)) for _ in range(5000)]
    batches = [cases[at : at + 1000] for at in range(0, len(cases), 1000)]
    for batch in batches:
        scores = [chance.betavariate(5, 2) if label else chance.betavariate(2, 5) for _, label in batch]
        monitor.post("events", [{"id": case, "score": score} for (case, _), score in zip(batch, scores)])
    for batch in batches:
        monitor.post("labels", [{"id": case, "label": label} for case, label in batch])
    report = monitor.ask("report")
    print(f"{report['count']} events: recall {report['recall']:.3f}, AUC {report['auc']['value']:.3f}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8080")
