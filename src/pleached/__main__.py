"""`python -m pleached` is the `pleached` command."""

from pleached.cli.entry import main

main()
