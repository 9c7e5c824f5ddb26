"""A relay on loopback in front of the tests' own server, which drops the connection at a chosen message."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), _Link)
        self.server_port, self.port = server_port, self.server_address[1]
        self.cut_at(None)

    def cut_at(self, number, *, delivered=False, then=None):
        """Drop the client's `number`th message from now or, if `delivered`, only the answer to it."""
        self.left, self.delivered, self.then, self.has_cut = number, delivered, then, False

    def is_due(self):
        if self.left is not None:
            self.left -= 1
        return self.left == 0


class _Link(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with suppress(OSError), socket.create_connection(("127.0.0.1", relay.server_port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                if source is client and relay.is_due():
                    break
                (server if source is client else client).sendall(data)
            if relay.delivered:
                server.sendall(data)
                server.recv(1 << 20)
        relay.has_cut = True
        if relay.then:
            relay.then()


@contextmanager
def relay_to(port):
    with Relay(port) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
