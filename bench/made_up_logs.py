"""Large logs in other tools' formats. Each is `scale` times its usual size."""

import json
import os
import random
import time
from collections.abc import Iterator
from pathlib import Path

START = 1767607200
GPUS = 8
CPUS = 16
CPU_STATES = ("user", "system", "idle", "nice", "iowait", "irq", "softirq", "steal")
ARCHIVED = ("flops_any", "ipc", "cpu_user", "clock")


def write_pieces(path: Path, pieces: Iterator[str]) -> Path:
    with path.open("w") as file:
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())  # Or writing it back would compete with what is measured.
    return path


def line_protocol(folder: Path, scale: int = 1) -> Path:
    """Telegraf's lines of each CPU, of the memory and of a port, on 80 nodes for two hours."""
    draw = random.Random(1)
    shares = [
        ",".join(f"usage_{state}={draw.uniform(0, 12):.13f}" for state in CPU_STATES)
        for _ in range(997)
    ]

    def rounds() -> Iterator[str]:
        for turn in range(800):
            now = (START + 10 * turn) * 10**9
            for node in range(80 * scale):
                fields = draw.choices(shares, k=CPUS)
                yield "".join(
                    f"cpu,cpu=cpu{cpu},host=n{node} {fields[cpu]} {now}\n" for cpu in range(CPUS)
                )
                yield f"mem,host=n{node} free={draw.getrandbits(36)}i,dirty={turn}i {now}\n"
                port = f"device=mlx5_0,host=n{node},port=1"
                yield f"infiniband,{port} port_rcv_data={turn * turn * 10**5}u {now}\n"

    return write_pieces(folder / "telegraf.lp", rounds())


def nvidia_smi(folder: Path, scale: int = 1) -> Path:
    """One node's cards, read each second for three days, with the jitter of a real log."""
    draw = random.Random(1)
    cells = [
        f"{draw.randint(40, 85)}, {draw.randint(0, 100)} %, {draw.uniform(60, 700):.2f} W, "
        f"{draw.randint(1000, 80000)} MiB\n"
        for _ in range(9973)
    ]

    def sweeps() -> Iterator[str]:
        yield "timestamp, index, temperature.gpu, utilization.gpu [%], power.draw [W], "
        yield "memory.used [MiB]\n"
        for second in range(275_000 * scale):
            stamp = time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(START + second))
            late, values = draw.getrandbits(5), draw.choices(cells, k=GPUS)
            yield "".join(f"{stamp}.{late + gpu:03}, {gpu}, {values[gpu]}" for gpu in range(GPUS))

    return write_pieces(folder / "gpu.csv", sweeps())


def job_archive(folder: Path, scale: int = 1) -> Path:
    """Four metrics of 72 cores on each of 48 nodes, for a day."""
    draw = random.Random(1)
    hosts = [f"n{node}" for node in range(48 * scale)]
    numbers = [f"{draw.uniform(0, 100):.2f}" for _ in range(100_000)]
    meta = {"jobId": 1, "startTime": START, "duration": 86_400}
    (folder / "job").mkdir(exist_ok=True)
    resources = [{"hostname": host} for host in hosts]
    (folder / "job/meta.json").write_text(json.dumps({**meta, "resources": resources}))

    def blocks() -> Iterator[str]:
        for metric in ARCHIVED:
            yield f'{"{" if metric == ARCHIVED[0] else ","}"{metric}":{{"core":{{"timestep":60,'
            for at in range(72 * len(hosts)):
                first = draw.randrange(len(numbers) - 1440)
                yield "," if at else '"series":['
                yield f'{{"hostname":"{hosts[at // 72]}","id":"{at % 72}","data":['
                yield ",".join(numbers[first : first + 1440]) + "]}"
            yield "]}}"
        yield "}"

    return write_pieces(folder / "job/data.json", blocks()).parent
