"""FastMCP's BM25 search as a stdio gateway over the servers in the given config."""

import json
import sys
from pathlib import Path

from fastmcp import FastMCP
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
from fastmcp.server.transforms.search import BM25SearchTransform

if __name__ == "__main__":
    gateway = FastMCP("fastmcp", transforms=[BM25SearchTransform()])
    # One kept-alive proxy each: a single proxy of the whole config restarts servers on every call.
    for name, server in json.loads(Path(sys.argv[1]).read_text())["mcpServers"].items():
        gateway.mount(create_proxy(StdioTransport(**server, keep_alive=True)), namespace=name)
    gateway.run(show_banner=False)
