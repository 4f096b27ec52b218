"""The agent loop for OpenAI Responses. With a search, each server's tools are a namespace."""

import json
from collections.abc import Iterable
from itertools import groupby
from typing import Any, cast

from job import QUERY_SCHEMA, QUESTION, Job, Seen, Tool, body
from openai import OpenAI
from openai.types.responses import Response


def function(tool: Tool, name: str) -> dict[str, Any]:
    definition = {"name": name, "description": tool.description, "parameters": tool.schema}
    return {"type": "function", "strict": False, **definition}


def namespaces(tools: Iterable[Tool]) -> list[dict[str, Any]]:
    return [
        {
            "type": "namespace",
            "name": server,
            "description": f"Tools of {server}",
            "tools": [{**function(tool, tool.name), "defer_loading": True} for tool in members],
        }
        for server, members in groupby(tools, lambda tool: tool.server)
    ]


def declared(job: Job) -> list[dict[str, Any]]:
    if job.search == "none":
        return [function(tool, tool.full_name) for tool in job.tools()]
    if job.search == "client":
        own = {"execution": "client", "description": "Finds tools", "parameters": QUERY_SCHEMA}
        return [{"type": "tool_search", **own}]
    return [{"type": "tool_search"}, *namespaces(job.tools())]


class Agent:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.client = OpenAI(api_key=job.key, max_retries=0, _strict_response_validation=True)
        self.history: list[Any] = [{"role": "user", "content": QUESTION}]
        self.tools = declared(job)

    def request(self) -> Response:
        request = body(self.tools, input=self.history, store=False)
        if not self.job.streamed:
            response: Response = self.client.responses.create(**request)
            return response
        with self.client.responses.stream(**request) as stream:
            said = [event.delta for event in stream if event.type == "response.output_text.delta"]
            response = stream.get_final_response()
        if "".join(said) != response.output_text:
            raise ValueError(f"streamed {said}, but ended with {response.output_text}")
        return response

    def send(self, url: str) -> Seen:
        self.client.base_url = f"{url}/v1"
        response = self.request()
        seen = Seen(response.output_text)
        answers: list[dict[str, Any]] = []
        for item in response.output:
            if item.type == "tool_search_output" and item.tools:
                seen.searches += 1
            elif item.type == "tool_search_call" and item.execution == "client":
                seen.searches += 1
                found = namespaces(self.job.find(cast(Any, item.arguments)["query"]))
                output = {"call_id": item.call_id, "execution": "client", "tools": found}
                answers.append({"type": "tool_search_output", **output})
            elif item.type == "function_call":
                seen.calls += 1
                if (item.namespace is None) != (self.job.search == "none"):
                    raise ValueError(f"the wrong namespace: {item}")
                name = "__".join(filter(None, [item.namespace, item.name]))
                result = self.job.run(name, json.loads(item.arguments))
                answers.append(
                    {"type": "function_call_output", "call_id": item.call_id, "output": result}
                )
        self.history += response.output
        self.history += answers or [{"role": "user", "content": QUESTION}]
        return seen
