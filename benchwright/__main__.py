"""`python -m benchwright`."""

import importlib

importlib.import_module("benchwright.cli.main").main()
