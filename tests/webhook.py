#!/usr/bin/env python3
"""A webhook on 127.0.0.1 for the tests. It keeps its files in FOLDER:

  port, url  appear once it listens (url last)
  requests   every body that arrived, one a line
  bodies     those that it answered with a 2xx status
  answer     what it does, read at each request; without this file it answers 200

Each line of `answer` is used for one request, and the last line for all that follow:

  500        that status
  429 30     that status, with Retry-After: 30
  silent     no answer, until the client hangs up
  hangup     closes the connection
  endless    200, with a body that never ends

It ends on SIGTERM, and on its own once FOLDER is gone.
"""

import argparse
import contextlib
import http.server
import pathlib
import socketserver
import ssl
import threading
import time


def replace(path, content):
    draft = path.with_suffix(".draft")
    draft.write_text(content)
    draft.replace(path)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        is_json = self.headers["Content-Type"] == "application/json"
        action, *arguments = self.server.receive(body, is_json)
        if action == "silent":
            self.rfile.read()
        elif action == "endless":
            self.answer_endlessly()
        elif action != "hangup":
            self.answer(int(action), " ".join(arguments))

    def answer(self, status, retry_after):
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        if 300 <= status < 400:
            self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    def answer_endlessly(self):
        self.send_response(200)
        self.end_headers()
        while True:
            self.wfile.write(b".")
            time.sleep(0.01)

    def handle(self):
        # Clients hang up and refuse the certificate on purpose.
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    timeout = 0.5

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.lock = threading.Lock()

    def receive(self, body, is_json):
        """Records a body before it is answered, and gives the words of the answer."""
        with self.lock:
            answer = self.next_answer() if is_json else ["415"]
            self.append("requests", body)
            if answer[0].startswith("2") or answer[0] == "endless":
                self.append("bodies", body)
            return answer

    def next_answer(self):
        path = self.folder / "answer"
        lines = path.read_text().strip().splitlines() if path.exists() else []
        if len(lines) > 1:
            replace(path, "\n".join(lines[1:]))
        return lines[0].split() if lines else ["200"]

    def append(self, name, body):
        with open(self.folder / name, "ab") as file:
            file.write(body + b"\n")

    def use_tls(self, pem):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(pem)
        self.socket = context.wrap_socket(
            self.socket, server_side=True, do_handshake_on_connect=False
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", metavar="FOLDER", type=pathlib.Path)
    parser.add_argument("--tls", metavar="PEM", help="serve https with this key and certificate")
    options = parser.parse_args()

    folder = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("requests", "bodies"):
        (folder / name).touch()
    server = Server(folder)
    if options.tls:
        server.use_tls(options.tls)
    port = server.server_address[1]
    scheme = "https" if options.tls else "http"
    replace(folder / "port", f"{port}\n")
    replace(folder / "url", f"{scheme}://127.0.0.1:{port}/hooks/s3cret\n")
    while folder.exists():
        server.handle_request()


if __name__ == "__main__":
    main()
