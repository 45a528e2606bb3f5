"""A real Prometheus and node_exporter on loopback, and a made-up past for them."""

import contextlib
import http.server
import json
import re
import shutil
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.parse
import urllib.request

from harness import require, wait_for

# The password is open/sesame.
LOGIN = "reader:open%2Fsesame"
USERS = {
    "basic_auth_users": {"reader": "$2b$04$S7m4wrD9QokblQ6Xxr5KeeoWMsJZGVCKyrB5vSVIceFOlX5.cVJ7W"}
}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
MODES = ("user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal")


def require_prometheus():
    for program in ("prometheus", "promtool", "prometheus-node-exporter"):
        require(shutil.which(program), program)


@contextlib.contextmanager
def serving(folder, *argv, ready="Listening on"):
    """Gives the address that the server has chosen."""
    folder.mkdir(exist_ok=True)
    log = folder / "server.log"
    with log.open("w") as file:
        argv = [*map(str, argv), "--web.listen-address=127.0.0.1:0"]
        process = subprocess.Popen(argv, cwd=folder, stdout=file, stderr=file)
    try:
        wait_for(lambda: ready in log.read_text() or process.poll() is not None, argv[0])
        assert process.poll() is None, log.read_text()
        pattern = r'"Listening on" address=(\S+)'
        yield wait_for(lambda: re.search(pattern, log.read_text()), "its address")[1]
    finally:
        process.kill()
        process.wait()


def prometheus(folder, past=None, *options, config=None, web=None):
    folder.mkdir(exist_ok=True)
    if past:
        (folder / "past.txt").write_text(past.text())
        fill = "promtool tsdb create-blocks-from openmetrics -q --max-block-duration=500h"
        argv = [*fill.split(), "past.txt", "data"]
        subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    (folder / "config.yml").write_text(json.dumps(config or {}))
    (folder / "web.yml").write_text(json.dumps(web or {}))
    files = ("--config.file=config.yml", "--web.config.file=web.yml", "--storage.tsdb.path=data")
    return serving(folder, "prometheus", *files, *options, ready="Server is ready")


def query(address, expression):
    form = urllib.parse.urlencode({"query": expression}).encode()
    with DIRECT.open(f"http://{address}/api/v1/query", form) as answer:
        return json.load(answer)["data"]["result"]


@contextlib.contextmanager
def closed_port():
    """An address that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@contextlib.contextmanager
def proxy(address, spoil):
    """spoil(headers, body) may return a status, a body and the length to claim for it."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            try:
                answer = DIRECT.open(f"http://{address}{self.path}", form)
            except urllib.error.HTTPError as refusal:
                answer = refusal
            with answer:
                body = answer.read()
            status, body, length = spoil(self.headers, body) or (answer.status, body, None)
            self.send_response(status)
            self.send_header("Content-Length", length or len(body))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Past:
    """Scrapes, 7.25 s into each minute. Values are functions of the minutes since `base`."""

    def __init__(self, hours_ago=1):
        self.base = int(time.time()) // 60 * 60 - 3600 * hours_ago
        self.lines = []

    def add(self, name, value, minutes, **labels):
        pairs = ",".join(f'{key}="{text}"' for key, text in labels.items())
        for minute in minutes:
            level = value(minute) if callable(value) else value
            self.lines.append(f"{name}{{{pairs}}} {level} {self.base + 60 * minute + 7.25}\n")

    def node(self, instance, minutes, cpus=8, user=lambda m: 15 * m, watts=400, **labels):
        """`user` gives each CPU's seconds so far; the kernel takes 3 in each minute."""
        labels["instance"] = instance
        seconds = {"user": user, "system": lambda m: 3 * m, "idle": lambda m: 57 * m - user(m)}
        for cpu in range(cpus):
            for mode in MODES:
                rise = seconds.get(mode, lambda m: 0)
                value = lambda m, rise=rise: 10**5 + rise(m)  # noqa: E731
                self.add("node_cpu_seconds_total", value, minutes, cpu=cpu, mode=mode, **labels)
        joules = lambda m: watts * 60 * (m + 100)  # noqa: E731
        self.add("node_rapl_package_joules_total", joules, minutes, index=0, **labels)
        self.add("node_memory_MemFree_bytes", lambda m: 10**9 * (20 + m % 7), minutes, **labels)
        self.add("up", 1, minutes, **labels)

    def dcgm(self, instance, minutes, gpu, busy, watts, **labels):
        labels |= {"instance": instance, "gpu": gpu}
        self.add("DCGM_FI_DEV_GPU_UTIL", busy, minutes, **labels)
        self.add("DCGM_FI_DEV_POWER_USAGE", watts, minutes, **labels)

    def cgroup(self, instance, minutes, job, cpus, cores, gigabytes):
        labels = {"instance": instance, "jobid": job}
        self.add("cgroup_cpus", cpus, minutes, **labels)
        self.add("cgroup_cpu_total_seconds", lambda m: cores * 60 * m, minutes, **labels)
        self.add("cgroup_memory_rss_bytes", gigabytes * 10**9, minutes, **labels)
        self.add("cgroup_memory_rss_bytes", 5, minutes, step="batch", **labels)

    def text(self):
        return "".join(self.lines) + "# EOF\n"
