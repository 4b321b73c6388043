"""A folder with seeds, a config and a warehouse, in front of simulated models."""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from benchwright.warehouse.store import Warehouse

from .simulation import GENERATOR, JUDGES, POOL

COMMAND = [sys.executable, "-m", "benchwright"]


def write_items(path, items):
    path.write_text("".join(item.model_dump_json(exclude_defaults=True) + "\n" for item in items), encoding="utf-8")
    return str(path)


def cli(*arguments, cwd, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, **options)


class Bench:
    """`settings` are top-level sections of the config; `entry` is added to every model's."""

    def __init__(self, folder, provider, seeds, *, route="direct", entry=None, **settings):
        self.folder, self.provider = Path(folder), provider
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config, self.warehouse = str(self.folder / "benchwright.yaml"), str(self.folder / "benchwright-data")
        self.seeds = write_items(self.folder / "seeds.jsonl", seeds)
        roles = {"generator": GENERATOR, "judges": JUDGES, "pool": list(POOL)} | settings.pop("roles", {})
        names = dict.fromkeys(
            filter(None, [roles["generator"], *roles["judges"], *roles["pool"], *roles.get("holdout", [])])
        )
        self.settings = {
            "name": "sim",
            "seeds": "seeds.jsonl",
            "models": {name: provider.entry(route, name, **(entry or {})) for name in names},
            "roles": roles,
            "retries": {"backoff": 0.01},
        }
        self.configure(**settings)

    def configure(self, **settings):
        self.settings |= settings
        Path(self.config).write_text(yaml.safe_dump(json.loads(json.dumps(self.settings))), encoding="utf-8")

    def flow(self, flow, *arguments, **options):
        """Call a flow in this process."""
        return flow(*arguments, config=self.config, warehouse=self.warehouse, **options)

    def cli(self, *arguments, **options):
        return cli(*arguments, cwd=self.folder, **options)

    def sql(self, query, *parameters):
        return Warehouse(self.warehouse).query(query, parameters)

    def value(self, query, *parameters):
        (row,) = self.sql(query, *parameters)
        (value,) = row.values()
        return value

    def release(self, run_id=None):
        """What a release holds, apart from its number. By default the current one."""
        source = f"released_items WHERE run_id = '{run_id}'" if run_id else "current_items"
        return self.sql(f"SELECT * EXCLUDE (run_id, version) FROM {source} ORDER BY id")
