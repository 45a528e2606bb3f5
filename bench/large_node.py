"""The files of a node with 256 threads and every source."""

from pathlib import Path

THREADS, SOCKETS, L3_SLICES = 256, 2, 32


def pmu_files(name: str, cpus: range | None) -> dict[str, object]:
    unit = f"sys/bus/event_source/devices/{name}"
    files: dict[str, object] = {
        f"{unit}/type": 4,
        f"{unit}/format/event": "config:0-7,32-35",
        f"{unit}/format/umask": "config:8-15",
    }
    if cpus:
        files[f"{unit}/cpumask"] = ",".join(map(str, cpus))
    return files


def write_large_node(root: Path) -> Path:
    ticks = "4705123 150 1120345 1622345 520 0 30 0 0 0"
    files: dict[str, object] = {
        "proc/cpuinfo": "vendor_id : AuthenticAMD\ncpu family : 23\nmodel : 49",
        "proc/stat": "\n".join([f"cpu  {ticks}", *(f"cpu{cpu} {ticks}" for cpu in range(THREADS))]),
        "proc/meminfo": Path("/proc/meminfo").read_text(),
        "proc/fs/lustre/llite/work/stats": "read_bytes 1 samples [bytes] 1 1 1",
        "sys/devices/system/cpu/online": f"0-{THREADS - 1}",
        **pmu_files("cpu", None),
        **pmu_files("amd_l3", range(0, THREADS, THREADS // L3_SLICES)),
        **pmu_files("amd_df", range(0, THREADS, THREADS // SOCKETS)),
    }
    for cpu in range(THREADS):
        package = f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id"
        files[package] = cpu * SOCKETS // THREADS
    for number in range(SOCKETS):
        zone, card = f"sys/class/powercap/intel-rapl:{number}", f"sys/class/net/eth{number}"
        port = f"sys/class/infiniband/mlx5_{number}/ports/1"
        files |= {
            f"{zone}/name": f"package-{number}",
            f"{zone}/max_energy_range_uj": 65532610987,
            f"{zone}/energy_uj": 1,
            f"{port}/link_layer": "InfiniBand",
            f"{port}/counters/port_rcv_data": 1,
            f"{port}/counters/port_xmit_data": 1,
            f"{card}/device": "",
            f"{card}/type": 1,
            f"{card}/statistics/rx_bytes": 1,
            f"{card}/statistics/tx_bytes": 1,
            f"sys/block/nvme{number}n1/device": "",
            f"sys/block/nvme{number}n1/stat": "1 " * 17,
        }
    for name, value in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{value}\n")
    return root
