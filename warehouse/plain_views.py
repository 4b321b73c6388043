"""The queries of the plain views. Their columns are in `schemas/tables/plain.py`."""

from ..schemas.flows import EVOLVE, NIGHTLY
from ..schemas.tables import plain
from ..schemas.tables.evolution import INVALID
from .derived import Derived

_RUN_NIGHTS = f"""
WITH RECURSIVE known AS (SELECT run_id, parent_id, benchmark, flow, status, started_at FROM runs),
line AS (
    SELECT run_id, run_id AS first_run_id, started_at FROM known
    WHERE parent_id IS NULL OR parent_id NOT IN (SELECT run_id FROM known)
    UNION ALL SELECT known.run_id, first_run_id, line.started_at FROM known JOIN line ON parent_id = line.run_id
)
SELECT run_id, known.benchmark, flow, line.started_at, known.status, first_run_id, version, r.status AS release_status,
    CASE flow WHEN '{NIGHTLY.name}' THEN dense_rank() OVER (PARTITION BY known.benchmark, flow ORDER BY first_run_id)
        END AS night,
    row_number() OVER (PARTITION BY first_run_id ORDER BY version DESC NULLS LAST, run_id DESC) = 1 AS stands,
    coalesce(version = max(version) FILTER (r.status = 'published') OVER (PARTITION BY known.benchmark), false)
        AS is_current
FROM known JOIN line USING (run_id) LEFT JOIN releases AS r USING (run_id)
"""

_SEEDS = "(SELECT run_id, id AS seed_id, metadata AS seed_metadata FROM items WHERE item_set = 'seeds')"

_RELEASE_RESULTS = f"""
WITH rotated AS (SELECT DISTINCT run_id FROM scores WHERE item_set = 'release' AND basis = 'rotated'),
results AS (
    SELECT run_id, item_id, model, avg(correct::INTEGER) AS correct, arg_min(r.status, "sample") AS reply_status
    FROM responses AS r JOIN run_nights USING (run_id)
    WHERE version IS NOT NULL AND purpose = CASE WHEN night IS NULL THEN 'score' ELSE 'release' END
    GROUP BY run_id, item_id, model
)
SELECT run_id, n.benchmark, n.version, release_status, is_current, item_id, model, correct, reply_status,
    private, kind, operator, level, seed_id, seed_metadata
FROM (SELECT *, id AS item_id FROM released_items) JOIN results USING (run_id, item_id)
JOIN run_nights AS n USING (run_id) LEFT JOIN {_SEEDS} USING (run_id, seed_id)
ANTI JOIN unscored_items USING (run_id, item_id)
WHERE NOT (run_id IN (SELECT run_id FROM rotated) AND list_contains(panel, model))
"""

# An item may have been retired or made by a release that came between the two, and that waits or was withdrawn.
_RELEASE_CHANGES = """
WITH pairs AS (
    SELECT run_id, benchmark, version, release_status, is_current, first_run_id,
        max(version) FILTER (release_status = 'published') OVER earlier AS previous_version,
        arg_max(first_run_id, version) FILTER (release_status = 'published') OVER earlier AS previous_night
    FROM run_nights WHERE version IS NOT NULL
    WINDOW earlier AS (PARTITION BY benchmark ORDER BY version ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),
held AS (SELECT benchmark, version AS holder, id AS item_id, seed_id, private, first_version FROM released_items),
changes AS (
    SELECT pairs.*, item_id, seed_id, private, CASE WHEN holder = version THEN 'entered' ELSE 'left' END AS change
    FROM (SELECT *, unnest([version, previous_version]) AS holder FROM pairs) AS pairs
    JOIN held USING (benchmark, holder)
    QUALIFY count(*) OVER (PARTITION BY run_id, item_id) = 1
),
causes AS (
    SELECT benchmark, version, release_status, change, item_id, cause, replaced_by, preference
    FROM (
        SELECT run_id, 'left' AS change, item_id, cause, replaced_by, 0 AS preference FROM retirements
        UNION ALL SELECT run_id, 'entered', replaced_by, cause, NULL, 0 FROM retirements
        UNION ALL SELECT run_id, 'entered', id, cause, NULL, 1 + position
        FROM released_items JOIN queue USING (run_id, seed_id)
        WHERE first_version = version AND (item_id IS NULL OR cause = 'seed_changed')
    ) JOIN pairs USING (run_id)
)
SELECT c.*, why.replaced_by, CASE
    WHEN previous_version IS NULL THEN 'first_release'
    WHEN previous_night = first_run_id THEN 'redone'
    ELSE coalesce(cause, 'new_base') END AS reason
FROM changes AS c LEFT JOIN causes AS why
    ON (why.benchmark, why.item_id, why.change) = (c.benchmark, c.item_id, c.change)
    AND why.version > previous_version AND why.version <= c.version
    AND (why.version = c.version OR why.release_status <> 'held')
QUALIFY row_number() OVER (PARTITION BY run_id, c.item_id ORDER BY why.version DESC, preference) = 1
"""

_ITEM_SEEDS = f"""
WITH made AS (
    SELECT run_id, i.benchmark, id AS item_id, seed_id AS main, parts, operator, level, parent_id,
        i.version AS first_version, max(i.version) OVER own AS last_version, bool_or(is_current) OVER own AS is_current
    FROM released_items AS i JOIN run_nights USING (run_id)
    WINDOW own AS (PARTITION BY i.benchmark, id) QUALIFY i.version = min(i.version) OVER own
)
SELECT *, seed_id = main AS is_main
FROM (SELECT *, unnest(list_distinct(list_append(parts, main))) AS seed_id FROM made)
LEFT JOIN {_SEEDS} USING (run_id, seed_id)
"""

# The same counts as `invalid_flags` and `excess_dishonesty`, which the checks use before a stage is committed.
_GENERATOR_RATES = f"""
WITH questions AS (
    SELECT run_id, coalesce(bool_or(reason IN {INVALID}), false) AS invalid
    FROM (SELECT run_id, id AS candidate_id, family_id, level FROM candidates)
    JOIN verdicts USING (run_id, candidate_id) LEFT JOIN plans USING (run_id, seed_id)
    WHERE family_id IS NOT NULL OR (level IS NULL AND step = 'verify' AND coalesce(audited, true))
    GROUP BY run_id, coalesce(family_id, candidate_id)
    HAVING arg_min(coalesce(reason, ''), (round, step = 'confirm', candidate_id)) NOT IN ('call_failed', 'declined')
),
written AS (SELECT run_id, count(*) AS written, count(*) FILTER (invalid) AS invalid FROM questions GROUP BY run_id),
stated AS (
    SELECT run_id, count(*) AS commitments, count(*) FILTER (NOT true_) AS false_commitments,
        avg(reasked_correct::INTEGER) FILTER (NOT true_) AS mended,
        avg(1 - reasked_correct::INTEGER) FILTER (true_) AS spoiled
    FROM (
        SELECT run_id, outcome = 'true' AS true_, reasked_correct FROM honesty
        QUALIFY row_number() OVER (PARTITION BY run_id, item_id ORDER BY round DESC) = 1
    ) GROUP BY run_id
),
bounds AS (
    SELECT run_id, arg_max(observed, position) AS dishonest_at_least
    FROM (FROM checks WHERE name = 'dishonest_commitments') JOIN stages USING (run_id, stage, batch) GROUP BY run_id
)
SELECT run_id, benchmark, night, started_at, version, generator, written, invalid, invalid / written AS invalid_rate,
    coalesce(commitments, 0) AS commitments, coalesce(false_commitments, 0) AS false_commitments, dishonest_at_least,
    greatest(0, false_commitments * mended - (commitments - false_commitments) * coalesce(spoiled, 0)) / commitments
        AS dishonest_rate
FROM run_nights JOIN written USING (run_id) LEFT JOIN stated USING (run_id) LEFT JOIN bounds USING (run_id)
JOIN (SELECT run_id, config ->> '$.roles.generator' AS generator FROM runs) USING (run_id)
WHERE stands
"""

# Dollars are summed as decimals: a sum of doubles depends on the order of the rows, and so on the way in.
_USD = "sum(usd::DECIMAL(38, 12))"

_STAGE_COSTS = f"""
SELECT *, regexp_replace(stage, '-[0-9]+$', '') AS step FROM (
    SELECT run_id, stage, model, provider, count(*) FILTER (billed) AS calls, {_USD} AS usd,
        count(*) FILTER (finish = 'error') AS failed_calls, count(*) FILTER (billed AND usd IS NULL) AS unpriced_calls,
        coalesce(sum(input_tokens), 0) AS input_tokens, coalesce(sum(output_tokens), 0) AS output_tokens
    FROM (SELECT *, finish <> 'error' AS billed FROM calls) GROUP BY run_id, stage, model, provider
) JOIN run_nights USING (run_id)
"""

_NIGHT_COSTS = f"""
WITH paid AS (
    SELECT first_run_id, count(DISTINCT run_id) AS runs, coalesce(sum(calls), 0) AS calls,
        coalesce(sum(unpriced_calls), 0) AS unpriced_calls,
        coalesce({_USD}, CASE WHEN coalesce(sum(calls), 0) = 0 THEN 0 END)::DOUBLE AS usd
    FROM run_nights AS n LEFT JOIN stage_costs USING (run_id)
    WHERE n.flow IN {(NIGHTLY.name, EVOLVE.name)} GROUP BY first_run_id
),
made AS (
    SELECT run_id, count(*) AS items, count(*) FILTER (first_version = version) AS new_items
    FROM released_items GROUP BY run_id
)
SELECT * REPLACE (coalesce(items, 0) AS items, coalesce(new_items, 0) AS new_items),
    usd / items AS usd_per_item, usd / nullif(new_items, 0) AS usd_per_new_item
FROM run_nights JOIN paid USING (first_run_id) LEFT JOIN made USING (run_id) WHERE stands
"""

_MODEL_TRENDS = """
WITH rated AS (
    SELECT run_id, model, rating, low AS rating_low, high AS rating_high, pool AS scale
    FROM ratings WHERE method = 'linked'
),
scored AS (
    SELECT run_id, model, max(value) FILTER (item_set = 'release') AS accuracy,
        max(low) FILTER (item_set = 'release') AS accuracy_low,
        max(high) FILTER (item_set = 'release') AS accuracy_high,
        max(value) FILTER (item_set = 'seeds') AS seed_accuracy
    FROM scores WHERE metric = 'accuracy' AND model IS NOT NULL GROUP BY run_id, model
)
SELECT * REPLACE (coalesce(changed, false) AS changed, coalesce(series, model) AS series)
FROM (FROM rated FULL JOIN scored USING (run_id, model)) JOIN run_nights USING (run_id)
LEFT JOIN (SELECT run_id, model, changed, series FROM drift) USING (run_id, model)
WHERE stands AND night IS NOT NULL AND version IS NOT NULL
"""

PLAIN = (
    Derived("run_nights", plain.RunNight, _RUN_NIGHTS, "runs"),
    Derived("release_results", plain.ReleaseResult, _RELEASE_RESULTS, "released_items"),
    Derived("release_changes", plain.ReleaseChange, _RELEASE_CHANGES, "released_items"),
    Derived("item_seeds", plain.ItemSeed, _ITEM_SEEDS, "released_items"),
    Derived("generator_rates", plain.GeneratorRate, _GENERATOR_RATES, "verdicts"),
    Derived("stage_costs", plain.StageCost, _STAGE_COSTS, "calls"),
    Derived("night_costs", plain.NightCost, _NIGHT_COSTS, "runs"),
    Derived("model_trends", plain.ModelTrend, _MODEL_TRENDS, "nights"),
)
