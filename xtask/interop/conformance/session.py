"""The least a stdio MCP client can be, so that what the suite sees is the gateway's work."""

import json
from itertools import count
from subprocess import Popen
from threading import Timer
from typing import Any

Json = dict[str, Any]


class Session:
    """Speaks 2025-11-25, which leaves a 2026-07-28 server's retries and headers to the gateway."""

    def __init__(self, server: Popen[str], seconds: float) -> None:
        assert server.stdin and server.stdout
        self.input, self.output = server.stdin, server.stdout
        self.ids = count()
        watchdog = Timer(seconds, server.kill)
        watchdog.daemon = True
        watchdog.start()
        self.request(
            "initialize",
            protocolVersion="2025-11-25",
            capabilities={"elicitation": {}},
            clientInfo={"name": "conformance-driver", "version": "1"},
        )
        self.send({"method": "notifications/initialized"})

    def send(self, message: Json) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.input, flush=True)

    def request(self, method: str, **params: object) -> Json:
        self.send({"id": next(self.ids), "method": method, "params": params})
        for line in self.output:
            print(line[:500].strip(), flush=True)
            message = json.loads(line)
            if message.get("method") == "elicitation/create":
                self.send({"id": message["id"], "result": accept_defaults(message["params"])})
            elif "result" in message:
                return dict(message["result"])
            elif "error" in message:
                raise SystemExit(f"{method} failed")
        raise SystemExit(f"the gateway ended during {method}")


def accept_defaults(form: Json) -> Json:
    """Showing defaults is the job of whoever shows the form; the gateway must keep them in it."""
    fields = form["requestedSchema"]["properties"]
    content = {name: field["default"] for name, field in fields.items() if "default" in field}
    return {"action": "accept", "content": content}
