"""The process that serves one GGUF file. It prints its address, and lives until its standard input closes.

Run as a script, so it imports nothing from the package.
"""

import importlib
import os
import sys
import threading
from pathlib import Path


def main(path: str, slots: int, context: int) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    address = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # OpenMP reads this as it loads. By default a waiting thread spins for so long that busy servers starve each other.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    llama = importlib.import_module("xllamacpp")

    params = llama.CommonParams()
    params.model.path = path
    params.hostnames = ["127.0.0.1"]
    params.cors_origins = "localhost"
    params.ui = params.endpoint_slots = params.warmup = params.fit_params = False
    params.verbosity = 1  # errors only
    params.n_parallel = slots
    params.n_ctx = slots * context
    params.n_ubatch = 128
    if sys.platform == "linux":  # llama.cpp counts the machine's cores, not those that we may use
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = min(len(os.sched_getaffinity(0)), 16)
    # Weights are repacked as they load, so a mapped file would be held in memory twice.
    params.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.cache_type_k = params.cache_type_v = llama.ggml_type.GGML_TYPE_Q8_0
    # Room to keep earlier prompts, whose beginnings are then not read again. The default is 8 GB a server.
    params.cache_ram_mib = max(32, (Path(path).stat().st_size >> 20) // 5)
    server = llama.Server(params)
    print(server.listening_address, file=address, flush=True)
    threading.Event().wait()


def _exit_with_parent() -> None:
    # The system closes the pipe however the parent ends, kill -9 included.
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
