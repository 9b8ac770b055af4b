"""A mock of an OpenAI-compatible server, on loopback."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    body: object = ""  # text as it is, or else JSON
    status: int = 200
    headers: tuple = ()


def completion(content):
    return Reply({"choices": [{"message": {"role": "assistant", "content": content}}]})


def verdict(name, quote):
    return completion(json.dumps({"quote": quote, "verdict": name}))


class Asked(NamedTuple):
    evidence: str
    claim: str
    body: dict

    @property
    def is_trial(self):
        return "sky" in self.claim


class ChatServer(ThreadingHTTPServer):
    """`answer` turns what is `Asked` into a `Reply`. It starts by finding every claim supported."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.models = f"http://127.0.0.1:{self.server_port}/v1", ["only"]
        self.answer = lambda asked: verdict("supported", asked.evidence)
        self.asked, self.keys, self.lock, self.open, self.most_open = [], set(), threading.Lock(), 0, 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def claims(self):
        return [asked.claim for asked in self.asked if not asked.is_trial]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(Reply({"data": [{"id": name} for name in self.server.models]}), "/v1/models")

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = Asked(**json.loads(body["messages"][-1]["content"]), body=body)
        with server.lock:
            server.asked.append(asked)
            server.open += 1
            server.most_open = max(server.most_open, server.open)
        reply = server.answer(asked)
        with server.lock:
            server.open -= 1
        if reply is not None:  # or else the connection is dropped
            self._send(reply, "/v1/chat/completions")

    def _send(self, reply, path):
        self.server.keys.add(self.headers["Authorization"])
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        with suppress(ConnectionError):  # The client may have given up.
            self.send_response(reply.status if self.path == path else 404)
            for header in (*reply.headers, ("Content-Length", len(body))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass
