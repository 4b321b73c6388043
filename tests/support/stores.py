"""A real S3-compatible server on loopback, behind a proxy that counts bytes and fails on request."""

import asyncio
import json
import os
import random
import shutil
import socket
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import aiohttp
from aiohttp import web
from yarl import URL

BUCKET, KEY_ID, SECRET = "bench", "loopback-key-id", "loopback-store-secret-0123456789"


def environment(endpoint):
    """Dummy keys, and no look-up of any others."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def seaweed(folder):
    """SeaweedFS with one bucket, and its endpoint. The program `weed` must be on the PATH."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    assert shutil.which("weed"), "Install SeaweedFS, and put `weed` on the PATH."
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    user = {"name": "bench", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += [f"-dir={folder}", f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0", "-volume.max=100"]
    command += ["-master.volumeSizeLimitMB=1024", *(f"-{name}={port}" for name, port in ports.items())]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    keys = {"aws_access_key_id": KEY_ID, "aws_secret_access_key": SECRET, "region_name": "us-east-1"}
    client = boto3.client("s3", endpoint_url=endpoint, config=Config(retries={"total_max_attempts": 1}), **keys)
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            for _ in range(300):
                with suppress(BotoCoreError, ClientError):
                    client.create_bucket(Bucket=BUCKET)
                with suppress(BotoCoreError, ClientError):
                    client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready" * 1000)
                    break
                time.sleep(0.2)
            else:
                raise AssertionError((folder / "log").read_text()[-2000:])
            yield endpoint
        finally:
            server.kill()


class Proxy:
    """Use it in a `with` block. A share `fault_rate` of requests fails, half of them after the store has acted."""

    def __init__(self, endpoint, *, fault_rate=0.0, seed=0):
        self.endpoint, self.fault_rate, self.down, self._random = endpoint, fault_rate, False, random.Random(seed)
        self.injected = Counter()
        self.log = []
        """The time, method, path and the bytes of the answer, for each request that the store saw."""

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        for closing in (self._runner.cleanup(), self._session.close()):
            asyncio.run_coroutine_threadsafe(closing, self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _start(self):
        app = web.Application(client_max_size=1 << 28)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._session = aiohttp.ClientSession(
            auto_decompress=False, skip_auto_headers=["Content-Type", "Accept-Encoding"]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _handle(self, request):
        body, fault = await request.read(), "503" if self.down else None
        if not fault and self._random.random() < self.fault_rate:
            fault = self._random.choice(["503", "reset", "500 after", "reset after"])
        if not fault or fault.endswith("after"):
            target = URL(self.endpoint + request.raw_path, encoded=True)
            async with self._session.request(
                request.method, target, headers=request.headers, data=body or None
            ) as reply:
                content = await reply.read()
            self.log.append((time.monotonic(), request.method, request.path, len(content)))
            if not fault:
                headers = {name: value for name, value in reply.headers.items() if name != "Transfer-Encoding"}
                return web.Response(status=reply.status, headers=headers, body=content)
        self.injected[fault] += 1
        if fault.startswith("reset") and request.transport:
            request.transport.abort()
        return web.Response(status=500 if fault.startswith("500") else 503)
