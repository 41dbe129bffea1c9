"""A small OpenAI-compatible server on loopback, which can be told to misbehave."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ATTRIBUTES = ["colour", "shape"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server, prompt = self.server, request["messages"][0]["content"]
        wanted = list(request["response_format"]["json_schema"]["schema"]["properties"])
        subject = "attributes" if wanted == ["attributes"] else re.search(r'the class "(.*?)( \(a kind|")', prompt)[1]
        with server.lock:
            server.requests.append(request | {"subject": subject, "key": self.headers["Authorization"]})
            server.under_way += 1
            server.most_at_once = max(server.most_at_once, server.under_way)
            faults = server.faults.get(subject, [])
            fault = faults.pop(0) if isinstance(faults, list) and faults else faults or None
        if server.rejects(request):
            fault = (400, "unsupported_parameter")
        time.sleep(server.delay)
        with server.lock:
            server.under_way -= 1
        answer = (
            {"attributes": ATTRIBUTES} if subject == "attributes" else {a: f"Its {a} is {subject}." for a in wanted}
        )
        self.answer(fault, answer)

    def answer(self, fault, answer):
        if fault == "hang up":
            return self.connection.close()
        if isinstance(fault, int | tuple):
            status, code = fault if isinstance(fault, tuple) else (fault, "insufficient_quota")
            error = {"message": f"No luck for {self.headers['Authorization']}", "code": code}
            return self.reply(json.dumps({"error": error}), status)
        if fault == "html":
            return self.reply("<html>Please sign in</html>", 200, "text/html")
        whole = json.dumps(answer)
        content = {
            "fence": f"```json\n{whole}\n```",
            "empty": "",
            "refusal": None,
            "missing": json.dumps(dict(list(answer.items())[1:])),
            "blank": json.dumps(dict.fromkeys(answer, " ")),
        }.get(fault, whole)
        message = {"role": "assistant", "content": content, "refusal": "No." if fault == "refusal" else None}
        finish = fault if fault in ("length", "content_filter") else "stop"
        choices = [] if fault == "no choices" else [{"index": 0, "message": message, "finish_reason": finish}]
        usage = {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13}
        return self.reply(json.dumps({"id": "1", "object": "chat.completion", "choices": choices, "usage": usage}), 200)

    def reply(self, body, status, kind="application/json"):
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(body), **self.server.hint}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class LlmServer(ThreadingHTTPServer):
    """`faults` maps a class name, or "attributes", to a lasting fault, or to a list of faults to go through once."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.faults, self.lock = [], {}, threading.Lock()
        self.rejects, self.hint = lambda request: False, {"retry-after-ms": 1}
        self.delay = self.under_way = self.most_at_once = 0
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def asked(self):
        """The subjects asked about since the last call."""
        subjects, self.requests = sorted(request["subject"] for request in self.requests), []
        return subjects
