"""`kill -9`, Ctrl-C and a full disk at random moments of `evolve` on simulated models, each followed by `rerun`."""

import argparse
import os
import tempfile

from benchwright.runtime.temporary_server import temporary_server
from tests.support.crashes import EXITS, SEEDS, Trial, break_runs
from tests.support.providers import Provider
from tests.support.simulation import World


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", nargs="+", default=list(EXITS), choices=EXITS)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--disk", help="A folder on a small file system that may be filled, such as a 64 MB tmpfs.")
    asked = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        temporary_server() as url,
        Provider(World(SEEDS).respond, latency=0.02) as provider,
    ):
        os.environ |= {"PREFECT_API_URL": url, "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}
        unbroken = Trial(f"{folder}/unbroken", provider).finish()
        print(f"Unbroken: {unbroken.requests} calls in {unbroken.seconds:.1f} s.", flush=True)
        for fault in asked.faults:
            if fault == "disk" and not asked.disk:
                print("disk: skipped; it needs --disk.")
                continue
            disk = asked.disk if fault == "disk" else None
            outcomes = break_runs(folder, provider, fault, asked.count, unbroken, seed=asked.seed, disk=disk)
            broken = [command for outcome in outcomes for command in outcome.broken]
            repeated = sum(outcome.requests - unbroken.requests for outcome in outcomes)
            print(
                f"{fault}: {len(broken)} times in {len(outcomes)} runs, {broken.count('rerun')} of them in a resume. "
                f"Every release, score and ledger is the unbroken run's. Requests repeated: {repeated}.",
                flush=True,
            )


if __name__ == "__main__":
    main()
