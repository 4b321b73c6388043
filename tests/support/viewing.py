"""A warehouse that real flows wrote, and a viewer on it."""

import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import httpx

from benchwright.viewer.server import listen, server_of
from benchwright.viewer.site import Site
from benchwright.warehouse.store import Warehouse

from .bench import Bench
from .nights import night, quick
from .pages import MARKUP
from .providers import Provider
from .simulation import World, make_seeds


@contextmanager
def two_nights(folder):
    """Release 1 is published, and release 2 waits. A quarter of the items are private."""
    seeds = [
        seed.model_copy(update={"question": f"{seed.question} {MARKUP}", "metadata": {"topic": f"topic {n % 2}"}})
        for n, seed in enumerate(make_seeds(12, ("numeric", "numeric", "choice")))
    ]
    settings = quick(nightly={"private": 0.25, "saturated": 0.4})
    world = World(seeds, **settings.pop("world"))
    with Provider(world.respond) as server:
        bench = Bench(folder, server, seeds, entry={"price": {"input": 3, "output": 15}}, **settings)
        bench.world, bench.runs = world, [night(bench), night(bench, "nightly.publish=review")]
        yield bench


@contextmanager
def viewer(root, *, private=False, token=None):
    """The address of a viewer in this process. Its pages wait for slow work, which is done in threads."""
    site = Site(Warehouse(root), private=private, patience=60, worker=ThreadPoolExecutor(1))
    with listen("127.0.0.1", 0) as listener, closing(site):
        server = server_of(site, token)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def browser(url):
    return httpx.Client(base_url=url, follow_redirects=True, timeout=120, verify=False, trust_env=False)


def words(response):
    return " ".join(html.unescape(re.sub("<[^>]+>", "", response.text)).split())


def decide(client, run_id, item_id, action, *, listed=None, page=None, **fields):
    """As a browser sends the form of `page`, which is by default loaded just before."""
    url = f"/runs/{run_id}/review?{urlencode({'id': item_id} | ({'list': listed} if listed else {}))}"
    version = re.search(r'name="version" value="([^"]*)"', (page or client.get(url)).text)[1]
    return client.post(url, data={"action": action, "version": version, **fields})
