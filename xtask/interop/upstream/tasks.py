"""The tasks extension of 2026-07-28, and the tools that its scenarios call."""

import time
import uuid
from datetime import UTC, datetime

import tools
from call import INVALID_PARAMS, Call, Failure, Json
from content import field, result, text

EXTENSION = "io.modelcontextprotocol/tasks"


class Task:
    """Ends with `outcome` once its time has passed and its questions are answered."""

    def __init__(self, outcome: Json, seconds: float, questions: Json) -> None:
        self.id = uuid.uuid4().hex
        self.created = datetime.now(UTC).isoformat()
        self.due = time.monotonic() + seconds
        self.outcome = outcome
        self.questions = questions

    def state(self) -> Json:
        if self.questions:
            return {"status": "input_required", "inputRequests": dict(self.questions)}
        return {"status": "working"} if time.monotonic() < self.due else self.outcome

    def describe(self) -> Json:
        times = {"createdAt": self.created, "lastUpdatedAt": self.created}
        return {"taskId": self.id, **times, "ttlMs": 600_000, "pollIntervalMs": 100}


TASKS: dict[str, Task] = {}


def negotiated(call: Call) -> bool:
    return EXTENSION in call.capabilities().get("extensions", {})


def require(call: Call) -> None:
    if not negotiated(call):
        data: Json = {"requiredCapabilities": {"extensions": {EXTENSION: {}}}}
        raise Failure(-32021, "the client lacks tasks", data)


def start(call: Call, outcome: Json, seconds: float = 0.2, **questions: Json) -> Json:
    require(call)
    task = Task(outcome, seconds, questions)
    TASKS[task.id] = task
    return task.describe() | {"resultType": "task", "status": "working"}


def completed(words: object, **more: object) -> Json:
    return {"status": "completed", "result": result(text(words)) | more}


def find(call: Call) -> Task:
    require(call)
    if call.params["taskId"] not in TASKS:
        raise Failure(INVALID_PARAMS, "no such task")
    return TASKS[call.params["taskId"]]


def get(call: Call) -> Json:
    task = find(call)
    return task.describe() | task.state()


def update(call: Call) -> Json:
    task = find(call)
    for key in call.params["inputResponses"]:
        task.questions.pop(key, None)
    return {}


def cancel(call: Call) -> Json:
    task = find(call)
    if task.state() is not task.outcome:
        task.outcome, task.due, task.questions = {"status": "cancelled"}, 0, {}
    return {}


def slow_compute(call: Call) -> Json:
    if negotiated(call):
        return start(call, completed("Computed"), call.arguments["seconds"])
    return result(text("Computed"))


def add_tools() -> None:
    crash = {"status": "failed", "error": {"code": -32603, "message": "It crashed"}}
    confirm, name = field("confirm", "boolean"), field("name")
    handlers: dict[str, tools.Handler] = {
        "greet": lambda call: result(text(f"Hello, {call.arguments['name']}!")),
        "slow_compute": slow_compute,
        "failing_job": lambda call: start(call, completed("It broke", isError=True)),
        "protocol_error_job": lambda call: start(call, crash),
        "confirm_delete": lambda call: start(call, completed("Deleted"), confirm=confirm),
        "multi_input": lambda call: start(call, completed("Both"), confirm=confirm, name=name),
        "test_tool_with_task": lambda call: start(call, completed(call.ask(user_name=name))),
    }
    for tool, handler in handlers.items():
        tools.add(tool, handler)
