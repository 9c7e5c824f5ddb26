"""Serve the project to an agent over MCP, on standard input and output or, with --http, to a team.
No tool approves a proposal. Any --host but loopback needs a bearer token in SCP_MCP_TOKEN."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from scp.cli.output import Output
from scp.codes import Code
from scp.errors import ScpError, UsageError, how_to_install

_HOST, _PORT = "127.0.0.1", 8711


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--http", action="store_true", help="serve Streamable HTTP at /mcp")
    parser.add_argument("--host", help=f"the address to listen on (default: {_HOST})")
    parser.add_argument("--port", type=int, help=f"the port (default: {_PORT}; 0 picks a free one)")
    parser.add_argument(
        "--allow-origin", action="append", metavar="URL", help="a web origin that may call it (default: none)"
    )


def run(args: Namespace) -> Output:
    if not args.http and (args.host or args.port is not None or args.allow_origin):
        raise UsageError("--host, --port and --allow-origin are for HTTP.", fix="Add --http.")
    if args.json and not args.http:
        raise UsageError(
            "Standard output carries the protocol, so it cannot carry --json.", fix="Leave it out."
        )
    if find_spec("mcp") is None:
        fix = how_to_install("mcp")
        raise ScpError("The MCP server needs the mcp extra.", fix=fix, code=Code.MCP_UNAVAILABLE)
    from scp.engine import api
    from scp.integrations.mcp.server import Server
    from scp.integrations.mcp.worktrees import Worktrees

    worktrees = Worktrees(Path(args.directory), args.store, args.project, fixed=args.http)
    server = Server(worktrees, args.agent)
    with suppress(KeyboardInterrupt):
        if not args.http:
            # It starts without a project too, since a host may refuse to start when its server fails.
            server.run()
            return Output({})
        from scp.integrations.mcp import http

        host, token = args.host or _HOST, os.environ.pop(http.TOKEN_VARIABLE, None)
        app = http.application(server, host, token and token.strip(), args.allow_origin or ())
        api.view(worktrees.find())
        with http.listen(host, _PORT if args.port is None else args.port) as listener:
            name = f"[{host}]" if ":" in host else host
            print(
                f"Serving MCP at http://{name}:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True
            )
            http.serve(app, listener)
    return Output({})
