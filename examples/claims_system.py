"""A small receiver of the desk's webhooks, which keeps each claim's hold in a SQLite table.

Run it with the desk's secret in CLAIMSIFT_WEBHOOK_SECRET:

    python examples/claims_system.py holds.db 9000
"""

import os
import sqlite3
import sys
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

LONGEST_BODY = 20_000
CREATE = """
CREATE TABLE IF NOT EXISTS holds (book, claim, hold, outcome, event, PRIMARY KEY (book, claim))
"""
# An event may come twice, or late after a timeout. Only one with a higher id replaces a row.
SAVE = """
INSERT INTO holds VALUES (:book, :id, :hold, :outcome, :event)
ON CONFLICT (book, claim) DO UPDATE SET hold = :hold, outcome = :outcome, event = :event
WHERE event < :event
"""


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > LONGEST_BODY:
            self.send_error(400)
            return
        try:
            # The signature is of the exact bytes, so the body is not parsed first.
            event = webhook.verify(self.rfile.read(int(length)), dict(self.headers))
        except WebhookVerificationError:
            self.send_error(401)
            return
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.execute(SAVE, event["data"] | {"event": event["id"]})
        # Answer only once the event is saved, since the desk will not send it again.
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    database, port = sys.argv[1], int(sys.argv[2])
    webhook = Webhook(os.environ["CLAIMSIFT_WEBHOOK_SECRET"])
    with closing(sqlite3.connect(database)) as connection:
        connection.execute(CREATE)
    with ThreadingHTTPServer(("127.0.0.1", port), Receiver) as server:
        print(f"Listening at http://127.0.0.1:{server.server_port}/", flush=True)
        server.serve_forever()
