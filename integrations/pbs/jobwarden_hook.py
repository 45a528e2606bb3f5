"""A PBS hook for the events execjob_begin and execjob_end, which run on each of a job's nodes."""

# PBS may bring Python 3.6.
# ruff: noqa: UP006, UP035, UP045

import os
import re
import subprocess
from typing import Any, Dict, List, Optional

import pbs

PROGRAM = "/usr/local/bin/jobwarden"


def cpus_by_host(exec_host2: str) -> Dict[str, int]:
    """From "b141.site:15002/0*16+b141.site:15002/1*16+b142.site:15002/0"."""
    cpus: Dict[str, int] = {}
    for chunk in exec_host2.split("+"):
        host = re.split("[.:/]", chunk)[0]
        cpus[host] = cpus.get(host, 0) + int(chunk.partition("*")[2] or 1)
    return cpus


def count_gpus(exec_vnode: str) -> Optional[int]:
    """From "(b141:ncpus=32:ngpus=2)+(b142:ncpus=1)"."""
    return sum(map(int, re.findall(r":ngpus=(\d+)", exec_vnode))) or None


def gigabytes(size: str) -> Optional[float]:
    """From "200gb", which counts in powers of 1024."""
    parts = re.fullmatch(r"(\d+)([kmgtp]?)b?", size.lower())
    if not parts:
        return None
    return int(parts[1]) * 1024.0 ** " kmgtp".index(parts[2] or " ") / 1e9 or None


def arguments_for(event: Any) -> List[str]:
    job = event.job
    node = pbs.get_local_nodename().partition(".")[0]
    # The server sends a node exec_host2, and keeps exec_host to itself.
    cpus = cpus_by_host(str(job.exec_host2 or node))
    has_ended = event.type == pbs.EXECJOB_END
    project = None if str(job.project) == "_pbs_project_default" else job.project
    options = {
        "job-id": job.id,
        "user": job.euser,
        "project": job.Account_Name or project,
        "job-name": job.Job_Name,
        "nodes": ",".join(cpus),
        "node": node,
        "node-cpus": cpus.get(node) if job.exec_host2 else None,
        "job-gpus": count_gpus(str(job.exec_vnode)),
        "job-memory-gb": gigabytes(str(job.Resource_List["mem"])),
        "job-time-seconds": int(job.Resource_List["walltime"] or 0) or None,
        "partition": job.queue.name if job.queue else None,
        # Only the job's first node knows.
        "exit-code": job.Exit_status if has_ended and job.in_ms_mom() else None,
    }
    given = [f"--{name}={value}" for name, value in options.items() if value not in (None, "")]
    return ["job", "end" if has_ended else "start", *given]


def tell_jobwarden(event: Any) -> None:
    program = PROGRAM if os.access(PROGRAM, os.X_OK) else "jobwarden"
    try:
        done = subprocess.run(
            [program, *arguments_for(event)],
            # By this the program knows the scheduler, and so how to word a request.
            env={**os.environ, "PBS_JOBID": str(event.job.id)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=5,
        )
        # The program prints nothing unless the job was not recorded.
        if done.returncode != 0 or done.stdout:
            said = done.stdout.decode(errors="replace").strip()
            pbs.logmsg(pbs.LOG_WARNING, f"jobwarden exited with {done.returncode}: {said}")
    except Exception as error:  # One that escaped would make PBS refuse the job.
        pbs.logmsg(pbs.LOG_WARNING, f"jobwarden: {error}")


tell_jobwarden(pbs.event())
pbs.event().accept()
