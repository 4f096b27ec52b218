"""The official Python client's tour of the gateway: tour.py URL REVISION ASKING_TOOL.

It uses each feature of server-everything once and prints what came back, as one JSON object.
ASKING_TOOL is a tool that elicits. The bearer token is in TOKEN.
"""

import asyncio
import json
import os
import sys
from typing import Any

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client


async def fill_in(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    assert isinstance(params, types.ElicitRequestFormParams)
    required = params.requested_schema.get("required", [])
    return types.ElicitResult(action="accept", content={name: f"my {name}" for name in required})


async def tour(client: Client, asking_tool: str) -> dict[str, Any]:
    steps: list[int] = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        steps.append(round(progress))

    async def call(name: str, **arguments: object) -> types.CallToolResult:
        relayed = {"name": name, "arguments": arguments}
        return await client.call_tool("call_tool", relayed, progress_callback=note)

    return {
        "revision": client.protocol_version,
        "tools": await client.list_tools(),
        "search": await client.call_tool("search_tools", {"query": "sum of two numbers"}),
        "call": await call("everything__get-sum", a=1234, b=4321),
        "prompts": await client.list_prompts(),
        "prompt": await client.get_prompt("everything__args-prompt", {"city": "Bergen"}),
        "resources": await client.list_resources(),
        "resource": await client.read_resource("demo://resource/static/document/features.md"),
        "templates": await client.list_resource_templates(),
        "templated": await client.read_resource("demo://resource/dynamic/text/42"),
        "completion": await client.complete(
            types.PromptReference(type="ref/prompt", name="everything__completable-prompt"),
            {"name": "department", "value": "Eng"},
        ),
        "slow": await call("everything__trigger-long-running-operation", duration=0.6, steps=3),
        "progress": steps,
        "elicitation": await call(asking_tool),
    }


async def main(url: str, revision: str, asking_tool: str) -> None:
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=30) as http,
        Client(
            streamable_http_client(url, http_client=http),
            mode="legacy" if revision == "2025-11-25" else "auto",
            elicitation_callback=fill_in,
            read_timeout_seconds=30,
        ) as client,
    ):
        report = await tour(client, asking_tool)
    print(json.dumps(report, default=lambda model: model.model_dump(mode="json", by_alias=True)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
