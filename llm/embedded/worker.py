"""The process that serves one GGUF file. It prints its address, and lives until its standard input closes.

Run as a script, so it imports nothing from the package.
"""

import os
import sys
import threading
from typing import Any


def _exit_with_parent() -> None:
    # The system closes the pipe however the parent ends, kill -9 included.
    os.read(0, 1)
    os._exit(0)


def main(path: str, slots: int, context: int, threads: int) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    address = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    import xllamacpp

    llama: Any = xllamacpp  # a compiled module without stubs
    params = llama.CommonParams()
    params.model.path = path
    params.hostnames = ["127.0.0.1"]
    params.ui = params.endpoint_slots = params.warmup = params.fit_params = False
    params.cors_origins = "localhost"
    params.verbosity = 1
    params.n_parallel = slots
    params.n_ctx = context
    params.kv_unified = True
    params.cache_ram_mib = 0
    params.cache_idle_slots = False
    params.n_ubatch = 128
    params.n_batch = 512
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.load_mode = llama.llama_load_mode.LLAMA_LOAD_MODE_NONE
    exec(os.environ.get("TUNE", ""))
    server = llama.Server(params)
    print(server.listening_address, file=address, flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
