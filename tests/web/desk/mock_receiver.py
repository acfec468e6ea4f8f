"""A claims system on 127.0.0.1 that verifies webhooks, and can fail, hang and restart."""

import threading
import time
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

KEY = b"the tests' key for their webhooks"
SECRET = "whsec_" + b64encode(KEY).decode()
HANG = "hang"


def wait_until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "It did not happen in time."
        time.sleep(0.02)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["Content-Length"]))
        receiver.paths.add(self.path)
        try:
            event = Webhook(SECRET).verify(body, dict(self.headers))
        except WebhookVerificationError:
            receiver.unverified.append(body)
            self.send_error(401)
            return
        assert self.headers["webhook-id"] == str(event["id"])
        status = receiver.answer(event)
        receiver.seen.append(event)
        if status == HANG:
            self.server.stopped.wait()
            return
        if status == 204:
            receiver.accepted.append(event)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in receiver.headers.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass


class MockReceiver:
    """`answer` gives the status for an event, or `HANG`."""

    def __init__(self):
        self.seen, self.accepted, self.unverified, self.paths = [], [], [], set()
        self.answer, self.headers, self.port = lambda event: 204, {}, 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/events/?key=hidden"

    def start(self):
        self.server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.server.receiver, self.server.stopped = self, threading.Event()
        self.port = self.server.server_port
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.server.stopped.set()
        self.server.shutdown()
        self.server.server_close()
