"""`python -m fieldsmith` is the `fieldsmith` command."""

from .cli import main

raise SystemExit(main())
