"""`benchwright evaluate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .launching import run_flow
from .printing import percent, print_table

if TYPE_CHECKING:
    from ..tasks.runner.run import Run


def evaluate(
    items: Annotated[str | None, typer.Argument(metavar="[ITEMS]", help="By default the config's `seeds`.")] = None,
    samples: Annotated[int, typer.Option(min=1, metavar="N", help="Ask each item this many times.")] = 1,
    confidence: Annotated[bool, typer.Option("--confidence", help="Have each answer state its confidence.")] = False,
    robustness: Annotated[
        bool, typer.Option("--robustness", help="Also ask perturbed items and reworded prompts.")
    ] = False,
    exposure: Annotated[
        bool, typer.Option("--exposure", help="Also look for signs that the models have seen the items.")
    ] = False,
    corpus: Annotated[
        str | None, typer.Option(metavar="PATH", help="Training text to search for the items; implies --exposure.")
    ] = None,
    reuse: Annotated[
        bool, typer.Option("--reuse", help="Replay earlier runs' replies, for models that have not changed.")
    ] = False,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    limit: options.Limit = None,
    estimate: options.Estimate = False,
    settings: options.Settings = None,
    column: options.Columns = None,
    kind: options.KindName = None,
    answer_base: options.AnswerBase = None,
) -> None:
    """Have every model answer every item, and print accuracies with intervals."""
    from ..formats.config import load_config

    config, pairs = options.require_config(config), options.with_reading(settings, column, kind, answer_base)
    pairs += ["reuse_replies=true"] if reuse else []
    setup = load_config(config, pairs)
    wanted = {"robustness": robustness, "exposure": exposure or bool(corpus)}
    if estimate:
        from .estimating import estimate_evaluation

        estimate_evaluation(setup, warehouse, items, limit, samples, wanted)
        return
    asking = {"samples": samples, "confidence": confidence, "limit": limit, "corpus": corpus, **wanted}
    run_flow("evaluate.evaluate", items, config=config, settings=pairs, warehouse=warehouse, **asking)


def summarise(run: "Run") -> None:
    from ..schemas.tables.items import ScoreRow
    from .portfolio import print_calibration, print_comparisons, print_exposure, print_robustness

    scores = {(row.model, row.metric): row for row in run.read(ScoreRow, item_set=["items"]) if row.model}
    faults = [name for name in ("attack_success", "over_refusal") if any(metric == name for _, metric in scores)]
    shares = ["unparsed", "refused", "cut_off", "empty", "failed", "missing"]
    shares += [name for name in ("filtered", "reused") if any(r.value for r in scores.values() if r.metric == name)]

    def rate(model: str, name: str) -> str:
        if (model, f"{name}_min") not in scores:
            return percent(scores.get((model, name)))
        least, most = (percent(scores[model, f"{name}_{end}"], interval=False) for end in ("min", "max"))
        return f"{least} to {most} {percent(scores[model, name]).partition(' ')[2]}"

    rows = [
        [
            model,
            *(rate(model, name) for name in ["accuracy", *faults]),
            f"{accuracy.n:,}",
            *(percent(scores[model, name], interval=False) if (model, name) in scores else "0.0" for name in shares),
        ]
        for (model, metric), accuracy in scores.items()
        if metric == "accuracy"
    ]
    headers = [name.replace("_", " ") for name in ["model", "accuracy", *faults, "items", *shares]]
    print_table(headers, rows, "In %, with 95% intervals. Missing replies are left out of the accuracy.")
    if any(metric.endswith("_min") for _, metric in scores):
        print("\nA range means that many replies are missing: its ends count them all as wrong, and all as right.")
    print_comparisons(run)
    print_calibration(run)
    print_robustness(run)
    print_exposure(run)


def register(app: typer.Typer) -> None:
    app.command()(evaluate)
