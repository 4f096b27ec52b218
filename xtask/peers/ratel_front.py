"""Ratel as a stdio gateway over a config's servers: hybrid if a model's folder follows.

The front reads and writes JSON lines itself, so that it adds as little time as it can.
"""

import asyncio
import json
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import ratel_ai as ratel
from mcp import ClientSession, StdioServerParameters, stdio_client


async def answer(tools: dict[str, Any], method: str, params: Any) -> Any:
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "ratel", "version": "0"},
        }
    if method == "tools/list":
        return {
            "tools": [
                {"name": t.id, "description": t.description, "inputSchema": t.input_schema}
                for t in tools.values()
            ]
        }
    result = await tools[params["name"]].execute(params["arguments"])
    if isinstance(result, dict):
        text = {"type": "text", "text": json.dumps(result)}
        return {"content": [text], "isError": "error" in result}
    return result.model_dump(by_alias=True, exclude_none=True)


async def serve(servers: dict[str, Any], stack: AsyncExitStack) -> None:
    sessions = {}
    for name, server in servers.items():
        pipes = await stack.enter_async_context(stdio_client(StdioServerParameters(**server)))
        sessions[name] = await stack.enter_async_context(ClientSession(*pipes))
    await asyncio.gather(*(session.initialize() for session in sessions.values()))
    if model := sys.argv[2:]:
        embedding = {"local": model[0], "pooling": "mean"}
        catalog = ratel.ToolCatalog(method="hybrid", embedding=embedding)
    else:
        catalog = ratel.ToolCatalog()
    for name, session in sessions.items():
        await ratel.register_mcp_server(catalog, name=name, session=session)
    upstreams = [ratel.UpstreamServerInfo(name) for name in sessions]
    search = ratel.search_capabilities_tool(catalog, upstream_servers=upstreams)
    tools = {tool.id: tool for tool in (search, ratel.invoke_tool_tool(catalog))}

    lines = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(lines)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
    async for line in lines:
        request = json.loads(line)
        if "id" in request:
            result = await answer(tools, request["method"], request["params"])
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


async def main(config: Any) -> None:
    async with AsyncExitStack() as stack:
        await serve(config["mcpServers"], stack)


if __name__ == "__main__":
    asyncio.run(main(json.loads(Path(sys.argv[1]).read_text())))
