"""The agent loop for Anthropic Messages."""

from typing import Any

from anthropic import Anthropic
from anthropic.types import Message, ToolUseBlock
from job import QUERY_SCHEMA, QUESTION, Job, Seen, body

OWN_SEARCH = "ToolSearch"
SEARCH_TOOLS: dict[str, dict[str, Any]] = {
    "hosted": {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"},
    "regex": {"type": "tool_search_tool_regex_20251119", "name": "tool_search_tool_regex"},
    "client": {"name": OWN_SEARCH, "input_schema": QUERY_SCHEMA},
}


class Agent:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.client = Anthropic(api_key=job.key, max_retries=0, _strict_response_validation=True)
        self.history: list[Any] = [{"role": "user", "content": QUESTION}]
        # The result of a search beside a call opens the next response.
        self.searching: set[str] = set()
        self.tools: list[Any] = [
            {"name": tool.full_name, "description": tool.description, "input_schema": tool.schema}
            for tool in job.tools()
        ]
        if search := SEARCH_TOOLS.get(job.search):
            self.tools = [search, *({**tool, "defer_loading": True} for tool in self.tools)]

    def request(self) -> Message:
        request = body(self.tools, max_tokens=1, messages=self.history)
        if not self.job.streamed:
            message: Message = self.client.messages.create(**request)
            return message
        with self.client.messages.stream(**request) as stream:
            return stream.get_final_message()

    def send(self, url: str) -> Seen:
        self.client.base_url = url
        message, seen, results = self.request(), Seen(), []
        for block in message.content:
            if block.type == "text":
                seen.text += block.text
            elif block.type == "server_tool_use":
                self.searching.add(block.id)
            elif block.type == "tool_search_tool_result":
                self.searching.remove(block.tool_use_id)
                found = block.content
                if found.type == "tool_search_tool_search_result" and found.tool_references:
                    seen.searches += 1
            elif block.type == "tool_use":
                content = self.answer(block, seen)
                results.append({"type": "tool_result", "tool_use_id": block.id, "content": content})
        if message.stop_reason != ("tool_use" if results else "end_turn"):
            raise ValueError(f"the wrong stop reason: {message}")
        self.history.append({"role": "assistant", "content": message.content})
        self.history.append({"role": "user", "content": results or QUESTION})
        return seen

    def answer(self, call: ToolUseBlock, seen: Seen) -> object:
        if call.name != OWN_SEARCH:
            seen.calls += 1
            return self.job.run(call.name, call.input)
        seen.searches += 1
        found = self.job.find(call.input["query"])
        return [{"type": "tool_reference", "tool_name": tool.full_name} for tool in found]
