"""One request being answered, and how each era asks its client for input."""

import hashlib
import hmac
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from itertools import count
from typing import Any

Json = dict[str, Any]

INVALID_PARAMS = -32602
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
# Fixed, so that one replica's server accepts the state that another's made.
STATE_KEY = b"not a secret"


class Failure(Exception):
    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


class InputRequired(Exception):
    def __init__(self, questions: Json, state: str) -> None:
        self.result = {
            "resultType": "input_required",
            "inputRequests": questions,
            "requestState": state,
        }


class Peer:
    """The client, and what it has told us so far."""

    def __init__(self, send: Callable[..., None]) -> None:
        self.send = send
        self.capabilities: Json = {}
        self.listeners: dict[str | int, Json] = {}
        self.waiting: dict[str, Future[Json]] = {}
        self.ids = count()

    def request(self, questions: Iterable[Json]) -> list[Json]:
        """Sends them in one write, so that they arrive together."""
        requests = [{"id": f"question-{next(self.ids)}", **question} for question in questions]
        replies = [self.waiting.setdefault(request["id"], Future()) for request in requests]
        self.send(*requests)
        return [reply.result() for reply in replies]

    def notify(self, method: str, params: Json) -> None:
        self.send({"method": f"notifications/{method}", "params": params})

    def notify_listener(self, listener: str | int, method: str, params: Json) -> None:
        self.notify(
            method, params | {"_meta": {"io.modelcontextprotocol/subscriptionId": listener}}
        )


class Call(ABC):
    missing_resource: int

    def __init__(self, peer: Peer, params: Json) -> None:
        self.peer = peer
        self.params = params
        self.meta: Json = params.get("_meta", {})
        self.arguments: Json = params.get("arguments", {})

    def progress(self, done: int, total: int) -> None:
        if (token := self.meta.get("progressToken")) is not None:
            self.peer.notify("progress", {"progressToken": token, "progress": done, "total": total})

    def log(self, text: str) -> None:
        self.peer.notify("message", {"level": "info", "data": text})

    def require(self, capability: str) -> None:
        if capability not in self.capabilities():
            data: Json = {"requiredCapabilities": {capability: {}}}
            raise Failure(-32021, f"the client lacks {capability}", data)

    def kept_state(self) -> bool:
        return True

    @abstractmethod
    def capabilities(self) -> Json: ...

    @abstractmethod
    def ask(self, **questions: Json) -> Json:
        """The client's answers, under the keys of the questions."""

    @abstractmethod
    def list_changed(self, kind: str) -> None: ...


class LegacyCall(Call):
    missing_resource = -32002

    def capabilities(self) -> Json:
        return self.peer.capabilities

    def ask(self, **questions: Json) -> Json:
        return dict(zip(questions, self.peer.request(questions.values()), strict=True))

    def list_changed(self, kind: str) -> None:
        self.peer.notify(f"{kind}/list_changed", {})


class ModernCall(Call):
    """Each round runs the handler from its start; the state holds the earlier answers."""

    missing_resource = INVALID_PARAMS

    def capabilities(self) -> Json:
        return dict(self.meta[CAPABILITIES])

    def kept_state(self) -> bool:
        return "requestState" in self.params

    def log(self, text: str) -> None:
        if self.meta.get("io.modelcontextprotocol/logLevel") in ("debug", "info"):
            super().log(text)

    def ask(self, **questions: Json) -> Json:
        responses = self.params.get("inputResponses", {})
        if not isinstance(responses, dict):
            raise Failure(INVALID_PARAMS, "inputResponses is not an object")
        state = self.params.get("requestState")
        answers = responses | (unseal(state) if state else {})
        missing = {key: ask for key, ask in questions.items() if key not in answers}
        if missing:
            raise InputRequired(missing, seal(json.dumps(answers)))
        if not all(isinstance(answers[key], dict) for key in questions):
            raise Failure(INVALID_PARAMS, "an input response is not an object")
        return {key: answers[key] for key in questions}

    def list_changed(self, kind: str) -> None:
        for listener, wanted in list(self.peer.listeners.items()):
            if wanted.get(f"{kind}ListChanged"):
                self.peer.notify_listener(listener, f"{kind}/list_changed", {})


def seal(text: str) -> str:
    return f"{hmac.new(STATE_KEY, text.encode(), hashlib.sha256).hexdigest()}.{text}"


def unseal(state: str) -> Json:
    text = state.partition(".")[2]
    if seal(text) != state:
        raise Failure(INVALID_PARAMS, "requestState was altered")
    return dict(json.loads(text))
