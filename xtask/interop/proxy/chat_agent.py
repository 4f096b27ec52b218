"""The agent loop for OpenAI Chat Completions."""

import json
from typing import Any

from job import QUESTION, Job, Seen, body
from openai import OpenAI
from openai.types.chat import ChatCompletion


class Agent:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.client = OpenAI(api_key=job.key, max_retries=0, _strict_response_validation=True)
        self.history: list[Any] = [{"role": "user", "content": QUESTION}]
        functions = (
            {"name": tool.full_name, "description": tool.description, "parameters": tool.schema}
            for tool in job.tools()
        )
        self.tools = [{"type": "function", "function": function} for function in functions]

    def request(self) -> ChatCompletion:
        # llama-server is sent these requests too, and only its reading of them is measured.
        request = body(self.tools, max_tokens=1, messages=self.history)
        if not self.job.streamed:
            completion: ChatCompletion = self.client.chat.completions.create(**request)
            return completion
        with self.client.chat.completions.stream(**request) as stream:
            return stream.get_final_completion()

    def send(self, url: str) -> Seen:
        self.client.base_url = f"{url}/v1"
        (choice,) = self.request().choices
        calls = [call for call in choice.message.tool_calls or [] if call.type == "function"]
        if choice.finish_reason != ("tool_calls" if calls else "stop"):
            raise ValueError(f"the wrong finish reason: {choice}")
        self.history.append(choice.message)
        for call in calls:
            result = self.job.run(call.function.name, json.loads(call.function.arguments))
            self.history.append({"role": "tool", "tool_call_id": call.id, "content": result})
        if not calls:
            self.history.append({"role": "user", "content": QUESTION})
        return Seen(choice.message.content or "", calls=len(calls))
