"""Where the public data sets are. They do not come with Benchwright, and tests that lack them are skipped."""

import os
from pathlib import Path

import pytest

DATA = Path(os.environ.get("BENCHWRIGHT_TEST_DATA") or Path(__file__).parents[2] / "public-data")


def needs(*folders):
    missing = [name for name in folders if not (DATA / name).is_dir()]
    reason = f"needs {', '.join(missing)} in {DATA}: see 'Public data' in benchmarks/README.md"
    return pytest.mark.skipif(bool(missing), reason=reason)
