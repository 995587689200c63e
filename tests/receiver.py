"""A receiver of notices, which keeps them in the file `notices`."""

import http.server
import json
from pathlib import Path


class Receiver(http.server.BaseHTTPRequestHandler):
    """While the file `refusing` is there, it refuses the notices that hold its text, and asks for
    the wait that is in the file `retry_after`."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            refuses = Path("refusing").read_bytes() in body
        except FileNotFoundError:
            refuses = False
        with open("refused" if refuses else "notices", "ab") as file:
            file.write(body + b"\n")
        self.send_response(410 if refuses else 200)
        if refuses and Path("retry_after").exists():
            self.send_header("Retry-After", Path("retry_after").read_text())
        self.end_headers()
        self.wfile.write(f"channel_is_archived at {self.path}".encode() if refuses else b"thanks")

    def log_message(self, *_):
        pass


def notices(name="notices"):
    Path(name).touch()
    return [json.loads(line) for line in Path(name).read_text().split("\n")[:-1]]
