"""`benchwright export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from . import options
from .launching import open_run
from .printing import plain


def export(
    run: options.RunName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    form: Annotated[
        str, typer.Option("--format", metavar="F", help="jsonl, csv, hf, lm-eval, inspect or promptfoo.")
    ] = "jsonl",
    private: Annotated[bool, typer.Option("--private", help="Include the private split.")] = False,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Write a run's release, or else its items, for another tool."""
    from ..tasks.audit.material import subject_of
    from ..tasks.exporting import export_run
    from ..tasks.standing import standing_of

    named = open_run(warehouse, run)
    subject = open_run(warehouse, subject_of(named.warehouse, named.id))
    form, out = form.lower().replace("_", "-"), out.expanduser()
    done = export_run(subject, form, out, private=private)
    source = f"release {done.version}" if done.version else f"run {subject.id}"
    names = sorted({file.relative_to(out).parts[0] for file in done.files})
    print(plain(f"Wrote {len(done.items):,} items of {source} as {form} to {out}: {', '.join(names)}"))
    if "README.md" in names:
        print(plain(f"{out / 'README.md'} says how to use them."))
    if form == "lm-eval" and (open_ended := sum(bool(item.rubric) for item in done.items)):
        print(
            f"{open_ended:,} items have a rubric, and lm-evaluation-harness has no judge. To grade them, give its "
            "--log_samples output to `benchwright import responses`."
        )
    if done.kept_private:
        print(f"Left out {done.kept_private:,} private items; --private includes them.")
    if subject.row.flow == "nightly":
        print("Exported items count as exposed, and the next nights replace them.")
    standing = standing_of(subject.warehouse, subject.config.name)
    for item in done.items:
        if why := standing.broken(item):
            print(plain(f"Warning: {item.id} was exported as it stands, though {why}"), file=sys.stderr)


def register(app: typer.Typer) -> None:
    app.command()(export)
