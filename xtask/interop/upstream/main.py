"""A stdio MCP server with what the conformance scenarios need. It speaks only the given revision."""

import json
import sys
from collections.abc import Callable
from threading import Lock, Thread

import library
import tasks
import tools
from call import Call, Failure, InputRequired, Json, LegacyCall, ModernCall, Peer

REVISION = sys.argv[1]
MODERN = REVISION >= "2026-07-28"
INFO = {"name": "conformance-upstream", "version": "1"}
OFFERED: Json = {
    "tools": {"listChanged": True},
    "prompts": {"listChanged": True},
    "resources": {"subscribe": True},
    "completions": {},
    "logging": {},
}
OUTPUT = Lock()


def initialize(call: Call) -> Json:
    call.peer.capabilities = call.params["capabilities"]
    return {"protocolVersion": REVISION, "capabilities": OFFERED, "serverInfo": INFO}


def discover(_: Call) -> Json:
    meta = {"io.modelcontextprotocol/serverInfo": INFO}
    offered: Json = OFFERED | {"extensions": {tasks.EXTENSION: {}}}
    return {"supportedVersions": [REVISION], "capabilities": offered, "_meta": meta}


METHODS: dict[str, Callable[[Call], Json]] = {
    "tools/list": tools.list_tools,
    "tools/call": tools.call_tool,
    "prompts/list": library.list_prompts,
    "prompts/get": library.get_prompt,
    "completion/complete": library.complete,
    "resources/list": library.list_resources,
    "resources/templates/list": library.list_templates,
    "resources/read": library.read_resource,
}
if MODERN:
    METHODS["server/discover"] = discover
    METHODS |= {"tasks/get": tasks.get, "tasks/update": tasks.update, "tasks/cancel": tasks.cancel}
    tasks.add_tools()
else:
    METHODS["initialize"] = initialize
    for name in ("ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"):
        METHODS[name] = lambda _: {}


def send(*messages: Json) -> None:
    lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    with OUTPUT:
        print(lines, end="", flush=True)


def outcome(peer: Peer, method: str, params: Json) -> Json:
    if method not in METHODS:
        return {"error": {"code": -32601, "message": f"no method {method}"}}
    try:
        result = METHODS[method]((ModernCall if MODERN else LegacyCall)(peer, params))
    except InputRequired as interim:
        return {"result": interim.result}
    except Failure as failure:
        return {"error": failure.error}
    except KeyError as key:
        return {"error": {"code": -32602, "message": f"{key} is missing"}}
    if MODERN:
        result.setdefault("resultType", "complete")
        if method.endswith(("/list", "/read", "/discover")):
            result |= {"ttlMs": 0, "cacheScope": "private"}
    return {"result": result}


def receive(peer: Peer, message: Json) -> None:
    method, params = message.get("method"), message.get("params", {})
    if method is None:
        reply = peer.waiting.pop(message["id"])
        if "error" in message:
            reply.set_exception(Failure(-32603, f"the client refused: {message['error']}"))
        else:
            reply.set_result(message["result"])
    elif method == "notifications/cancelled":
        peer.listeners.pop(params["requestId"], None)
    elif method == "subscriptions/listen" and MODERN:
        wanted = params["notifications"]
        peer.notify_listener(message["id"], "subscriptions/acknowledged", {"notifications": wanted})
        peer.listeners[message["id"]] = wanted
    elif "id" in message:
        Thread(
            target=lambda: send({"id": message["id"], **outcome(peer, method, params)}), daemon=True
        ).start()


if __name__ == "__main__":
    client = Peer(send)
    for line in sys.stdin:
        receive(client, json.loads(line))
