"""Answers `symbolic.py`: one comparison a line, each within a time limit."""

import faulthandler
import json
import sys

from .comparison import compare

_SECONDS = 10


def main() -> None:
    print(json.dumps(compare("x+1", "1+x", 0, False, "")), flush=True)  # Loads the parser before any clock runs.
    for line in sys.stdin:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)
        print(json.dumps(compare(*json.loads(line))), flush=True)
        faulthandler.cancel_dump_traceback_later()


main()
