"""A real two-node Slurm with the shipped hooks, in a network namespace of its own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from cluster_site import require
from harness import PATIENCE_S, PROGRAM, TESTS

HOOKS = TESTS.parent / "integrations/slurm"
SERVERS = ("slurmctld", "slurmd", "slurmdbd", "munged", "mariadbd", "ip")


class Slurm:
    def __init__(self):
        self.path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
        installed = all(shutil.which(server, path=self.path) for server in SERVERS)
        require(installed and os.geteuid() == 0, "root and Slurm")
        # Unlike pytest's folders, one that ordinary users can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="jw-slurm-"))
        self.folder.chmod(0o755)
        (self.folder / "bin").mkdir()
        shutil.copy(PROGRAM, self.folder / "bin")
        self.path = f"{self.folder}/bin:{self.path}"
        hooks = "".join(self.hook_lines(kind) for kind in ("prolog", "epilog"))
        self.process = subprocess.Popen(
            [TESTS / "cluster/with-slurm", "sh", "-c", 'echo $$ "$SLURM_CONF"; read -r _'],
            env={"PATH": self.path, "SLURM_EXTRA": hooks},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        pid, conf = self.process.stdout.readline().split()
        self.inside = ["nsenter", "--net", "--target", pid]
        self.env = {"PATH": self.path, "SLURM_CONF": conf}

    def hook_lines(self, kind):
        """The nodes share one host, so each is pointed to a spool of its own."""
        installed = self.folder / f"installed-{kind}"
        installed.write_text((HOOKS / kind).read_text().replace("/usr/local", str(self.folder)))
        installed.chmod(0o755)
        script = self.folder / kind
        spool = f"{self.folder}/site/spool${{SLURMD_NODENAME:+-$SLURMD_NODENAME}}"
        script.write_text(
            f"#!/bin/sh\n[ -e {self.folder}/site ] || exit 0\n"
            f"JOBWARDEN_SPOOL_DIR={spool} exec {installed}\n"
        )
        script.chmod(0o755)
        return f"{kind.title()}={script}\n{kind.title()}Slurmctld={script}\n"

    def report_to(self, site):
        """With None, the hooks do nothing."""
        (self.folder / "site").unlink(missing_ok=True)
        if site:
            (self.folder / "site").symlink_to(site.folder)

    def home(self, user):
        home = self.folder / f"home-{user}"
        home.mkdir(exist_ok=True)
        shutil.chown(home, user)
        return home

    def call(self, *command, user="root", env=None, check=True):
        done = subprocess.run(
            [*self.inside, "setpriv", f"--reuid={user}", "--regid=65534", "--clear-groups"]
            + [str(word) for word in command],
            cwd=self.home(user),
            env={**self.env, "HOME": str(self.home(user)), **(env or {})},
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE_S,
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def submit(self, script, *options, user="nobody"):
        return self.call(
            "sbatch", "--parsable", *options, "--wrap", script, user=user
        ).stdout.strip()

    def close(self):
        self.process.communicate("\n")
        shutil.rmtree(self.folder)
