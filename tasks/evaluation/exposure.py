"""Looking for signs that the models have seen the items."""

from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from ...formats.corpus import read_corpus
from ...schemas.calls import Message, Request
from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.tables.evaluation import ExposureRow, SightingRow, Signal
from ...schemas.tables.items import ItemRow
from ...scoring import exposure
from ...scoring.grading import split_reasoning
from ...scoring.grading.refusal import refuses
from ...scoring.intervals import Floats
from ...scoring.overlap import Phrases, corpus_overlap, openings, recited
from ..prompting import prompt
from ..runner.stage import Context, Stage, each
from ..scores import seeds_of
from .compare import scored_items
from .robustness import perturbed_scores
from .score import chosen_items
from .variants import TWIN

DRAW = "recite"


def own_text(item: Item) -> str:
    """The words that were written for the item. A word problem's story is among them; a quoted passage is not."""
    return f"{item.context} {item.question}" if kind_of(item).is_number and item.context else item.question


def recital_messages(opening: str, system: str | None) -> list[Message]:
    return [*([{"role": "system", "content": system}] if system else []), *prompt("portfolio/recite", opening=opening)]


def _texts(context: Context) -> dict[str, str]:
    return {item.id: own_text(item) for item in context.read(ItemRow, id=chosen_items(context))}


async def _search(context: Context) -> list[SightingRow]:
    texts = _texts(context)
    found = corpus_overlap(list(texts.values()), read_corpus(Path(context.run.arguments["corpus"])))
    return [
        SightingRow(item_id=item_id, model=None, share=share, seen=share >= exposure.IN_CORPUS, evidence=source)
        for item_id, (share, source) in zip(texts, found, strict=True)
        if share is not None
    ]


def _openings(context: Context) -> dict[str, tuple[str, Phrases]]:
    """Worked out over all the items, since what they share is left out."""
    if DRAW not in context.run.memo:
        texts = _texts(context)
        found = zip(texts, openings(list(texts.values())), strict=True)
        context.run.memo[DRAW] = {item_id: opening for item_id, opening in found if opening}
    return context.run.memo[DRAW]


def _recitable(context: Context) -> list[str]:
    return list(_openings(context))


async def _recite(context: Context) -> list[SightingRow]:
    config = context.config

    async def ask(task: tuple[str, str]) -> SightingRow:
        item_id, model = task
        opening, hidden = _openings(context)[item_id]
        messages = recital_messages(opening, config.models[model].system)
        room = config.solver.max_tokens
        request = Request(model, messages, DRAW, temperature=0.0, max_tokens=room, subject=item_id, may_cut_off=True)
        reply = await context.ask(request)
        text = split_reasoning(reply.text).text
        # A model that was cut off while rambling has had its chance; one that had barely begun has not.
        usable = text and (reply.finish == "stop" or (reply.finish == "length" and len(text) > 3 * len(opening)))
        share = recited(hidden, text) if usable else None
        if share is not None and share < exposure.RECITED and refuses(text):
            share = None  # To decline is not to be unable.
        seen = None if share is None else share >= exposure.RECITED
        return SightingRow(item_id=item_id, model=model, share=share, seen=seen, evidence=text or None)

    return await each(ask, product(context.ids, config.scored))


async def _weigh(context: Context) -> list[ExposureRow]:
    models, ids, scores = scored_items(context)
    sightings = pl.DataFrame(context.arrow(SightingRow, ["item_id", "model", "share"]))

    def shares(model: str | None) -> Floats:
        found = dict(sightings.filter(pl.col("model").eq_missing(model)).select("item_id", "share").iter_rows())
        return np.array([found.get(item_id) for item_id in ids], dtype=float)

    gaps = scores - perturbed_scores(context, "exposure", TWIN, models, ids)
    seeds = seeds_of(context, ids)
    signals: dict[Signal, dict[str, exposure.Evidence]] = {
        "variant_gap": exposure.variant_gaps(dict(zip(models, gaps, strict=True)), seeds),
        "verbatim": exposure.recitals({model: shares(model) for model in models}, seeds),
    }
    rows = []
    if context.run.arguments["corpus"]:
        overlaps, by_model = shares(None), dict(zip(models, scores, strict=True))
        signals["corpus_advantage"] = exposure.corpus_advantages(by_model, overlaps, seeds)
        overlap = asdict(exposure.corpus_share(overlaps, seeds))
        rows.append(ExposureRow(model=None, signal="corpus_overlap", strength=None, **overlap))
    for model in models:
        own = [
            ExposureRow(model=model, signal=name, strength=found[model].strength, **asdict(found[model].estimate))
            for name, found in signals.items()
        ]
        strength, n = exposure.overall(found[model].strength for found in signals.values()), max(row.n for row in own)
        rows += [ExposureRow(model=model, signal="overall", strength=strength, value=None, low=None, high=None, n=n)]
        rows += own
    return rows


SEARCH_CORPUS = Stage("search_corpus", (SightingRow,), _search)
RECITE = Stage("recite", (SightingRow,), _recite, _recitable)
EXPOSURE = Stage("exposure", (ExposureRow,), _weigh)
