"""The lines with which `evolve` and `nightly` end."""

from ..tasks.audit.withheld import withheld_in
from ..tasks.releases.history import releases_of
from ..tasks.reporting.words import counted
from ..tasks.runner.run import Run


def print_release(run: Run) -> None:
    if withheld := withheld_in(run.warehouse, run.id):
        print(f"Withheld, with a key in doubt: {len(withheld):,}. To decide: {run.command(f'review {run.id}')}")
    for release in (row for row in releases_of(run.warehouse, run.config.name) if row.run_id == run.id):
        facts = counted(release.items, "item") + f", {release.private_items:,} private" * bool(release.private_items)
        lead = f"\nRelease {release.version} of {release.benchmark} ({facts}{', degraded' * bool(release.degraded)})"
        if release.status == "published":
            print(f"{lead} is published: {run.warehouse.root / release.path}")
        elif release.status == "waiting":
            print(f"{lead} waits for review.\nReview it with: {run.command(f'review {run.id}')}")
            print(f"Publish it with: {run.command(f'release publish {release.version}')}")
        else:
            print(f"{lead} is {release.status}" + (f" because {release.reason}." if release.reason else "."))
