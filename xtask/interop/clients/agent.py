"""One prompt through the Claude Agent SDK: agent.py SERVER_NAME URL. The bearer token is in TOKEN."""

import asyncio
import os
import sys

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query


async def main(server: str, url: str) -> None:
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    options = ClaudeAgentOptions(
        mcp_servers={server: {"type": "http", "url": url, "headers": headers}},
        strict_mcp_config=True,
        allowed_tools=[f"mcp__{server}"],
        setting_sources=[],
    )
    async for message in query(prompt="hello", options=options):
        if isinstance(message, ResultMessage):
            print(message.result)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
