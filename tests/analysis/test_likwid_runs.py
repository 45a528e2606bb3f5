"""LIKWID's timelines, and likwid-mpirun."""

import pytest


def test_groups_take_turns_and_sockets_add_up(read):
    report = read(
        "# HWThreads,0,1,2\n"
        "# GID,MetricsCount,CpuCount,Total runtime [s],Memory bandwidth [MBytes/s]\n"
        "# GID,MetricsCount,CpuCount,Total runtime [s],Clock [MHz]\n"
        "1,1,3,1.0,4000,0,6000\n3 files read\nstep 3...2,1,3,2.0,2000,3000,-\n"
        "1,1,3,3.0,4000,0,6000\n2,1,3,4.0,2000,3000,-\n"
    )
    assert report["means"] == {"mem_bandwidth": 10, "clock": 2500}
    assert report["job"]["duration_s"] == 4


def test_a_timeline_of_events(read):
    header = "# HWThreads: 4\n# GID|EventCount|CpuCount|Total runtime [s]|"
    header += "INSTR_RETIRED_ANY|CPU_CLK_UNHALTED_CORE\n"
    assert read(header + "1 2 1 2.0 400 200\n1 2 1 4.0 1e2 100\n")["means"] == {"ipc": 1.5}
    read(header, fails=["2>&1"])
    read(header + "1 2 1 2.0 400\n", fails=["f0:3"])


def test_mpiruns_csv_with_a_region(read):
    report = read(
        "TABLE,Region solver,Group 1 Raw,Custom,4\nEvent,Counter,n1:0:0,n2:1:0\n"
        "Runtime (RDTSC) [s],TSC,2,4\nRegion calls,CTR,1,1\n"
        "RETIRED_SSE_AVX_FLOPS_ALL,PMC0,2e9,12e9\n",
        options=["--regions", "solver"],
    )
    assert (report["job"]["nodes"], report["means"]) == (["n1", "n2"], pytest.approx({"flops": 2}))
