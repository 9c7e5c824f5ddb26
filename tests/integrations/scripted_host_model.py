"""A scripted model on loopback that speaks just enough of the Responses and Gemini APIs for the real clients."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def scripted_model(answer):
    """Yields the port and the recorded request bodies. `answer(body)` gives the events of each response."""
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(body := self.rfile.read(int(self.headers["content-length"])).decode())
            events, streams = answer(body), "responses" in self.path or "alt=sse" in self.path
            self.send_response(200)
            self.send_header("content-type", "text/event-stream" if streams else "application/json")
            self.end_headers()
            for event in events:
                self.wfile.write(
                    (f"data: {json.dumps(event)}\n\n" if streams else json.dumps(event)).encode()
                )

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port, bodies
        finally:
            server.shutdown()
