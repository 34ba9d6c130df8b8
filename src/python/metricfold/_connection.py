"""One request to a monitor. No redirect is followed, since it could take the token anywhere."""

from __future__ import annotations

import base64
import http.client
import json
from contextlib import closing
from typing import cast
from urllib.parse import quote, unquote, urlsplit

TIMEOUT = 15.0
# The longest that a monitor may ask to be left alone.
MAX_RETRY_AFTER = 3600


class MonitorError(Exception):
    """The monitor did not take a request. `status` is None when it could not be reached."""

    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class Connection:
    """The routes of one model."""

    def __init__(self, url: str, model: str, token: str | None) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("url must be an http or https URL.")
        if not model:
            raise ValueError("model must be a name.")
        self._open = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        self._host = parts.netloc.rpartition("@")[2]
        self._path = f"{parts.path.rstrip('/')}/v1/models/{quote(model, safe='')}/"
        self._headers = {"Content-Type": "application/json"}
        if token:
            if not (token.strip().isascii() and token.strip().isprintable()):
                raise ValueError("token must be one line of ASCII.")
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        elif parts.username or parts.password:
            secret = unquote(f"{parts.username or ''}:{parts.password or ''}")
            self._headers["Authorization"] = f"Basic {base64.b64encode(secret.encode()).decode()}"

    def ask(self, route: str, answer_has: str, body: bytes | None = None, key: str | None = None) -> dict[str, object]:
        """The monitor's JSON. An answer without the field `answer_has`, such as a sign-in page, is an error."""
        headers = {**self._headers, "Idempotency-Key": key} if key else self._headers
        try:
            with closing(self._open(self._host, timeout=TIMEOUT)) as connection:
                connection.request("GET" if body is None else "POST", self._path + route, body, headers)
                response = connection.getresponse()
                text = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise MonitorError(f"The monitor cannot be reached: {error}.") from error
        answer = _fields_in(text)
        if response.status == http.HTTPStatus.OK and answer_has in answer:
            return answer
        wait = response.getheader("Retry-After", "")
        message = (
            f"The monitor answered {response.status}: {answer['error']}"
            if "error" in answer
            else f"That address answered {response.status}, and not as a monitor does."
        )
        raise MonitorError(message, response.status, min(int(wait), MAX_RETRY_AFTER) if wait.isdecimal() else 0)


def _fields_in(text: bytes) -> dict[str, object]:
    try:
        value: object = json.loads(text)
    except ValueError:
        return {}
    return cast("dict[str, object]", value) if isinstance(value, dict) else {}
