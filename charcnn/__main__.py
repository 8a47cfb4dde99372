from charcnn.cli import main

raise SystemExit(main())
