"""A PBS hook for the events execjob_begin and execjob_end, which run on each of a job's nodes."""

# PBS may bring Python 3.6.
# ruff: noqa: UP006, UP035

import os
import subprocess
from typing import Any, Dict, List

import pbs


def cpus_by_host(exec_host: str) -> Dict[str, int]:
    """From "b141/0*16+b141/1*16+b142/0"."""
    cpus: Dict[str, int] = {}
    for chunk in exec_host.split("+"):
        host = chunk.partition("/")[0].partition(".")[0]
        cpus[host] = cpus.get(host, 0) + int(chunk.partition("*")[2] or 1)
    return cpus


def arguments_for(event: Any) -> List[str]:
    job = event.job
    node = pbs.get_local_nodename().partition(".")[0]
    cpus = cpus_by_host(str(job.exec_host or node))
    has_ended = event.type == pbs.EXECJOB_END
    project = None if str(job.project) == "_pbs_project_default" else job.project
    options = {
        "job-id": job.id,
        "user": job.euser,
        "project": job.Account_Name or project,
        "job-name": job.Job_Name,
        "nodes": ",".join(cpus),
        "node": node,
        "node-cpus": cpus.get(node) if job.exec_host else None,
        # Only the job's first node knows.
        "exit-code": job.Exit_status if has_ended and job.in_ms_mom() else None,
    }
    given = [f"--{name}={value}" for name, value in options.items() if value not in (None, "")]
    return ["job", "end" if has_ended else "start", *given]


def tell_jobwarden(event: Any) -> None:
    path = os.environ.get("PATH", "/usr/bin:/bin") + ":/usr/local/bin"
    try:
        subprocess.run(
            ["jobwarden", *arguments_for(event)],
            env={**os.environ, "PATH": path},
            timeout=5,
            check=True,
        )
    except Exception as error:  # One that escaped would make PBS refuse the job.
        pbs.logmsg(pbs.LOG_WARNING, f"jobwarden: {error}")


tell_jobwarden(pbs.event())
pbs.event().accept()
