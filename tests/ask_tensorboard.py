"""Starts TensorBoard on a folder with each of its loaders, and prints as JSON what it serves for the run "run"."""

import json
import re
import subprocess
import sys
import time
import urllib.parse
import urllib.request

opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def shown_by(address):
    def get(plugin, route, **query):
        return json.load(opener.open(f"{address}/data/plugin/{plugin}/{route}?{urllib.parse.urlencode(query)}"))

    # The last event has the histogram, so all has been loaded once that is there.
    deadline = time.monotonic() + 60
    while not get("histograms", "tags").get("run"):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    shown = {}
    for plugin in ("scalars", "histograms", "text", "pr_curves"):
        shown[plugin] = {tag: get(plugin, plugin, run="run", tag=tag) for tag in get(plugin, "tags")["run"]}
    for plugin in ("scalars", "histograms"):  # Their points begin with the time.
        shown[plugin] = {tag: [point[1:] for point in points] for tag, points in shown[plugin].items()}
    return shown


answers = []
for is_rust in ("true", "false"):
    options = f"--logdir={sys.argv[1]}", "--host=127.0.0.1", "--port=0", f"--load_fast={is_rust}"
    with subprocess.Popen(
        [sys.executable, "-m", "tensorboard.main", *options], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            answers.append(shown_by(address))
        finally:
            server.terminate()
print(json.dumps(answers))
