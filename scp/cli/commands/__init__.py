"""One module for each command, with `configure(parser)` and `run(args) -> Output`. `cli.table` lists them."""
