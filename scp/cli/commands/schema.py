"""Print the JSON Schema of a proposal or of a stored format."""

import json
from argparse import ArgumentParser, Namespace

from scp.cli.output import Output
from scp.config.schemas import MODELS, json_schema


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="proposal", choices=list(MODELS), help="default: proposal")


def run(args: Namespace) -> Output:
    schema = json_schema(args.name)
    return Output({"schema": schema}, json.dumps(schema, indent=2, ensure_ascii=False))
