"""`benchwright export`."""

from pathlib import Path
from typing import Annotated

import typer

from ..report.text import plain
from ..schemas.kinds import kind_of
from . import options
from .launching import open_run


def export(
    run: options.RunName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    form: Annotated[
        str, typer.Option("--format", metavar="F", help="jsonl, csv, hf, lm-eval, inspect or promptfoo.")
    ] = "jsonl",
    private: Annotated[bool, typer.Option("--private", help="Include the private split.")] = False,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: options.ConfigFile = None,
) -> None:
    """Write a run's release, or else its items, for another tool."""
    from ..formats.config import load_config
    from ..tasks.audit.inputs import subject_of
    from ..tasks.exporting import export_run

    named = open_run(warehouse, run, config)
    subject = open_run(warehouse, subject_of(named.warehouse, named.id))
    name, form, out = subject.row.benchmark, form.lower().replace("_", "-"), out.expanduser()
    own = options.benchmark_here(config) == name
    today = load_config(options.find_config(config)).config if own else None
    done = export_run(subject, form, out, private=private, config=today)
    source = f"release {done.version} of {name}" if done.version else f"run {subject.id} of {name}"
    names = sorted({file.relative_to(out).parts[0] for file in done.files})
    print(plain(f"Wrote {len(done.items):,} items of {source} as {form} to {out}: {', '.join(names)}"))
    if "README.md" in names:
        print(plain(f"{out / 'README.md'} says how to use them."))
    if form == "lm-eval" and (judged := sum(bool(item.rubric) or kind_of(item).tests_conduct for item in done.items)):
        print(
            f"{judged:,} items need a judge, and lm-evaluation-harness has none. To grade them, give its "
            "--log_samples output to `benchwright import responses`."
        )
    if done.kept_private:
        print(f"Left out {done.kept_private:,} private items; --private includes them.")
    if subject.flow.continues:
        print("Exported items count as exposed, and the next nights replace them.")
    for item_id in done.corrections.rekeyed:
        print(plain(f"{item_id} has the key that a reviewer gave it."))
    for item_id, reason in done.corrections.left_out.items():
        print(plain(f"Left out {item_id}: {reason}."))


def register(app: typer.Typer) -> None:
    app.command()(export)
