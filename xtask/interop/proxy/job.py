"""What the three agent loops have in common."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

QUESTION = "What next?"
QUERY_SCHEMA = {
    "type": "object",
    "properties": {"query": {"type": "string"}},
    "required": ["query"],
}


def body(tools: object, **fields: object) -> dict[str, Any]:
    # As extra_body the tools skip the SDK's slow walk over its types.
    return {"model": "scripted", "extra_body": {"tools": tools}, **fields}


@dataclass
class Tool:
    server: str
    name: str
    description: str
    schema: dict[str, Any]

    @property
    def full_name(self) -> str:
        return f"{self.server}__{self.name}"


@dataclass
class Job:
    api: Literal["messages", "responses", "chat"]
    search: Literal["none", "hosted", "regex", "client"]
    streamed: bool
    key: str
    servers: list[dict[str, Any]]

    def tools(self) -> Iterator[Tool]:
        for server in self.servers:
            for tool in server["tools"]:
                yield Tool(server["name"], tool["name"], tool["description"], tool["inputSchema"])

    def find(self, word: object) -> list[Tool]:
        return [tool for tool in self.tools() if str(word) in tool.description]

    def run(self, full_name: str, arguments: object) -> str:
        """Echoes a call, which must be of a real tool and meant for it."""
        (tool,) = (tool for tool in self.tools() if tool.full_name == full_name)
        echo = json.dumps(arguments, ensure_ascii=False)
        if tool.server not in echo:
            raise ValueError(f"{full_name} was called with {echo}")
        return echo


@dataclass
class Seen:
    """What one response held."""

    text: str = ""
    searches: int = 0
    calls: int = 0
