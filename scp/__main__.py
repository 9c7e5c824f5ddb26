from scp.cli.main import main

raise SystemExit(main())
