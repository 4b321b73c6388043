"""A loopback webhook that keeps what it is sent."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import uuid4


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook():
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.messages, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/hook-secret-path"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def saved_block(hook):
    """Save a notification block for the webhook, and return what `notify.block` calls it."""
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    name = f"ops-{uuid4().hex[:8]}"
    CustomWebhookNotificationBlock(name=name, url=hook.url, json_data={"text": "{{subject}}\n{{body}}"}).save(name)
    return f"custom-webhook/{name}"
