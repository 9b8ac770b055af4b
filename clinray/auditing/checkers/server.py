"""A hospital's own OpenAI-compatible server, as a checker.

Text goes to the one address that the user gave: no proxy is used, and no redirect is followed. Nothing that the server
sends is ever printed, since it may repeat a note.
"""

import ipaddress
import json
import os
import random
import re
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import urllib3

from clinray.auditing.checkers.questions import FORMATS, Answer, messages, read_answer
from clinray.errors import InputError

KEY_VARIABLE = "CLINRAY_CHECKER_KEY"
REQUESTS, SECONDS = 8, 120.0
_RETRIES, _FIRST_RETRIES, _BACKOFF = 5, 1, 1.0  # which waits about 35 seconds in all
_LONGEST_WAIT = 60.0  # seconds, whatever the server's Retry-After asks
_BUSY = (408, 429, 502, 503, 504)
_REFUSED = (400, 413, 422, 500, 501)  # for this question or answer format, while others may do
_LONGEST_ANSWER = 512  # tokens
_FEWEST, _LATEST = 20, 200  # answers by which a server is judged
_TRIAL = ("The sky is blue today.", "The sky is blue.")
_DECLINED = "Refused by the server"


class ServerFailed(InputError):
    """No fault of one admission's, so it stops the job."""


@dataclass(frozen=True)
class Server:
    """How to ask it. `connect` fills in whatever is left out."""

    url: str
    model: str | None = None
    requests: int = REQUESTS  # at once
    seconds: float = SECONDS  # for one answer
    key: str = field(default="", repr=False)
    answer_format: str = next(iter(FORMATS))


class ServerChecker:
    def __init__(self, server: Server, retries: int = _RETRIES) -> None:
        self.server, self.unusable = server, Counter[str]()
        self._latest = deque[str](maxlen=_LATEST)
        self._retries = retries
        self._pool = urllib3.PoolManager(
            headers={"Authorization": f"Bearer {server.key}"} if server.key else {},
            maxsize=server.requests,
            retries=False,
            timeout=urllib3.Timeout(connect=min(server.seconds, 10), read=server.seconds),
        )

    def check(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """An answer that cannot be used is a row of NaN, and is counted in `unusable`."""
        chances = np.full((len(pairs), 2), np.nan)
        threads, ended = ThreadPoolExecutor(self.server.requests), threading.Event()
        try:
            for row, answer in enumerate(threads.map(lambda pair: self._answer(pair, ended), pairs)):
                chances[row] = answer.chances
                self._latest.append(answer.fault)
                if answer.fault:
                    self.unusable[answer.fault] += 1
                    if len(self._latest) >= _FEWEST:
                        refuse_if_mostly_unusable(Counter(filter(None, self._latest)), len(self._latest))
        finally:  # After a failure or Ctrl-C, nothing more is sent.
            ended.set()
            threads.shutdown(wait=False, cancel_futures=True)
        return chances

    def _answer(self, pair: tuple[str, str], ended: threading.Event) -> Answer:
        response = self.ask(pair, ended)
        if response.status != 200:
            return Answer(fault=_DECLINED)
        return read_answer(_message(response).get("content"), pair[0])

    def ask(self, pair: tuple[str, str], ended: threading.Event | None = None) -> urllib3.BaseHTTPResponse:
        body = {"model": self.server.model, "messages": messages(*pair), "temperature": 0, "stream": False}
        body |= {"max_tokens": _LONGEST_ANSWER, **FORMATS[self.server.answer_format]}
        return self._request("POST", "chat/completions", body, ended)

    def only_model(self) -> str:
        try:
            (name,) = {str(model["id"]) for model in self._request("GET", "models", None, None).json()["data"]}
        except ServerFailed:
            raise
        except (ValueError, LookupError, TypeError):
            raise self._failure("does not list exactly one model", "name yours with --checker-model") from None
        return name

    def _send(self, method: str, path: str, body: str | None, ended: threading.Event) -> urllib3.BaseHTTPResponse:
        """The first response that is no passing fault, or else the last response or error."""
        headers, outcome = {**self._pool.headers, "Content-Type": "application/json"}, None
        for attempt in range(self._retries + 1):
            if attempt and ended.wait(_wait(outcome, attempt)):
                break
            try:
                outcome = self._pool.request(method, f"{self.server.url}/{path}", body, headers=headers, redirect=False)
            except urllib3.exceptions.HTTPError as error:
                outcome, failure = None, error
            if outcome is not None and outcome.status not in (*_BUSY, 500):
                break
        if outcome is None:
            raise failure
        return outcome

    def _request(
        self, method: str, path: str, body: dict[str, Any] | None, ended: threading.Event | None
    ) -> urllib3.BaseHTTPResponse:
        try:
            response = self._send(method, path, json.dumps(body) if body else None, ended or threading.Event())
        except urllib3.exceptions.HTTPError as cause:
            if isinstance(cause, urllib3.exceptions.SSLError):
                raise self._failure("fails TLS", "if its certificate is your own, set SSL_CERT_FILE") from None
            if isinstance(cause, urllib3.exceptions.ReadTimeoutError):
                remedy = "raise --checker-timeout, or lower --checker-requests"
                raise self._failure(f"took over {self.server.seconds:g} seconds to answer", remedy) from None
            raise self._failure("does not answer", "start it, or check --checker") from None
        if (status := response.status) == 200 or status in _REFUSED:
            return response
        if status in (401, 403):
            raise self._failure(f"refuses access (HTTP {status})", f"put its key in {KEY_VARIABLE}")
        if status in _BUSY:
            raise self._failure(f"stays busy or down (HTTP {status})", "try again, or lower --checker-requests")
        if 300 <= status < 400:
            raise self._failure("redirects, and text is never sent on", "give --checker the final address")
        raise self._failure(f"answers HTTP {status} for {path}", "check --checker and --checker-model")

    def _failure(self, what: str, remedy: str) -> ServerFailed:
        return ServerFailed(f"the checker's server at {self.server.url} {what}; {remedy}")


def _wait(refusal: urllib3.BaseHTTPResponse | None, attempt: int) -> float:
    """Seconds. Chance spreads out the requests that were refused together."""
    asked = "" if refusal is None else refusal.headers.get("Retry-After", "")
    backoff = _BACKOFF * (2 ** (attempt - 1) + random.random())
    return min(max(float(asked) if asked.isdecimal() else 0, backoff), _LONGEST_WAIT)


def _message(response: urllib3.BaseHTTPResponse) -> dict[str, Any]:
    """Empty unless the response is a chat completion."""
    try:
        return dict(response.json()["choices"][0]["message"])
    except (ValueError, LookupError, TypeError):
        return {}


def mostly_unusable(unusable: Counter[str], answers: int) -> bool:
    return 2 * unusable.total() > answers


def refuse_if_mostly_unusable(unusable: Counter[str], answers: int) -> None:
    if mostly_unusable(unusable, answers):
        ((fault, _),) = unusable.most_common(1)
        remedy = "see its log for the cause" if fault == _DECLINED else "serve a stronger model"
        raise ServerFailed(
            f"{unusable.total():,} of {answers:,} answers from the checker's server could not be used (most often: "
            f"{fault.lower()}); {remedy}, or give another --checker"
        )


def connect(server: Server, say: Callable[[str], None] | None = None) -> Server:
    """Say where text will go, and find the model and the strictest answer format, with a question that is made up."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{KEY_VARIABLE} holds spaces or other characters that no key has; set it again")
    server = replace(server, url=_base(server.url), key=key)
    notice = f"Sentences of the summaries and their charts will be sent to the checker's server at {server.url}"
    notice += ", unencrypted" if _crosses_a_network_in_the_clear(server.url) else ""
    say(notice) if say else print(notice, file=sys.stderr, flush=True)
    server = replace(server, model=server.model or ServerChecker(server, _FIRST_RETRIES).only_model())
    for name in FORMATS:
        response = ServerChecker(trial := replace(server, answer_format=name), _FIRST_RETRIES).ask(_TRIAL)
        if response.status == 200 and _message(response):
            return trial
    what = "gives no chat completion" if response.status == 200 else f"refuses a chat (HTTP {response.status})"
    raise ServerFailed(f"the checker's server at {server.url} {what}; check --checker and --checker-model")


def load(url: str) -> ServerChecker:
    return ServerChecker(connect(Server(url)))


def _crosses_a_network_in_the_clear(url: str) -> bool:
    """
    >>> [_crosses_a_network_in_the_clear(url) for url in ("http://llm/v1", "https://llm/v1", "http://[::1]:80/v1")]
    [True, False, False]
    """
    parts = urllib3.util.parse_url(url)
    is_here = parts.host == "localhost"
    with suppress(ValueError):
        is_here = ipaddress.ip_address(str(parts.host).strip("[]")).is_loopback
    return parts.scheme == "http" and not is_here


def _base(url: str) -> str:
    """
    >>> [_base(url) for url in ("http://llm:8000/", "https://llm/openai/v1/chat/completions")]
    ['http://llm:8000/v1', 'https://llm/openai/v1']
    """
    try:
        parts = urllib3.util.parse_url(url)
    except ValueError:
        parts = None
    if parts is None or not parts.host or re.search("[@?#]", url):  # The address is printed and saved.
        raise InputError(
            f"write --checker as http://HOST:PORT/v1, with no password or query; keys go in {KEY_VARIABLE}"
        )
    path = (parts.path or "").rstrip("/").removesuffix("/chat/completions")
    return f"{parts.scheme}://{parts.netloc}{path or '/v1'}"
