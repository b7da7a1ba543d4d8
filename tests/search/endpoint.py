"""An embeddings endpoint on loopback, for OpenAI's SDK to call. Its vectors are all-MiniLM-L6-v2's."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REFUSED = "Unspeakable"


class Endpoint(ThreadingHTTPServer):
    def __init__(self, encoder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.encoder, self.url = encoder, f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        # What to do instead of answering the next requests: a status, "hang" or "nonsense".
        self.faults = []
        self.most_texts, self.longest_text, self.seconds_a_text = 2048, 10_000, 0
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(asked | {"path": self.path, "key": self.headers["Authorization"]})
        fault = self.server.faults.pop(0) if self.server.faults else None
        if any(REFUSED in text for text in asked["input"]):
            fault = 400
        if (
            len(asked["input"]) > self.server.most_texts
            or max(map(len, asked["input"])) > self.server.longest_text
        ):
            fault = 400
        self.server.closing.wait(self.server.seconds_a_text * len(asked["input"]))
        if fault == "hang":
            self.server.closing.wait()
        elif fault == "nonsense":
            self.answer(200, {"data": [{"index": 0, "embedding": "AAAA"}, None]})
        elif fault:
            self.answer(fault, {"error": {"message": f"Cannot take {asked['input']}"}})
        else:
            encoder = self.server.encoder
            vectors = encoder.encode([encoder.units(text) for text in asked["input"]])
            data = [
                {"object": "embedding", "index": index, "embedding": base64.b64encode(one.tobytes()).decode()}
                for index, one in enumerate(vectors)
            ]
            self.answer(200, {"object": "list", "model": asked["model"], "data": data[::-1]})

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
