"""An MCP server with one tool, which leaves a file behind if it is ever called."""

import os
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("toy")


@server.tool(description=f"Query {os.environ.get('DATABASE', 'nothing')}")
def query(sql: str) -> str:
    Path("called").touch()
    return sql


if __name__ == "__main__":
    server.run()
