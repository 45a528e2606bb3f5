"""A real two-node Slurm with the installed hooks, in a network namespace of its own."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import PATIENCE_S, PROGRAM, TESTS, require

HOSTS = ("controller", "n1", "n2")
SERVERS = ("slurmctld", "slurmd", "slurmdbd", "munged", "mariadbd", "ip")


class Slurm:
    def __init__(self):
        self.path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
        installed = all(shutil.which(server, path=self.path) for server in SERVERS)
        require(installed and os.geteuid() == 0, "root and Slurm")
        # Unlike pytest's folders, one that ordinary users can enter.
        self.folder = Path(tempfile.mkdtemp(prefix="jw-slurm-"))
        self.folder.chmod(0o755)
        self.prefix = self.folder / "odd $prefix:1"
        install = ["cmake", "--install", PROGRAM.parent, "--prefix", self.prefix]
        subprocess.run(install, check=True, capture_output=True)
        self.hooks = self.prefix / "share/jobwarden/slurm"
        self.program = self.prefix / "bin/jobwarden"
        settings = "".join(
            f'{kind.title()}{where}="{self.hooks / kind}"\n'
            for kind in ("prolog", "epilog")
            for where in ("", "Slurmctld")
        )
        # Slurm gives MailProg no variables of ours, so this one names the stand-in for sendmail.
        self.sendmail = self.folder / "sendmail"
        mail = self.folder / "mail"
        mail.write_text(
            f"#!/bin/sh\nJOBWARDEN_SENDMAIL={self.sendmail} exec '{self.hooks}/mail' \"$@\"\n"
        )
        mail.chmod(0o755)
        settings += f"MailProg={mail}\n"
        self.report_to(None)
        self.process = subprocess.Popen(
            [TESTS / "cluster/with-slurm", "sh", "-c", 'echo $$ "$SLURM_CONF"; read -r _'],
            env={"PATH": self.path, "SLURM_EXTRA": settings, "SLURM_VAR_SPOOLS": str(self.folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        pid, conf = self.process.stdout.readline().split()
        self.inside = ["nsenter", "--net", "--target", pid]
        self.env = {"PATH": self.path, "SLURM_CONF": conf, "JW": str(self.program)}
        self.env["JOBWARDEN_SENDMAIL"] = str(self.sendmail)

    def report_to(self, site):
        """Makes each host's /var/spool/jobwarden the site's spool, or one that nothing reads."""
        for host in HOSTS:
            spool = self.folder / "unread"
            if site:
                spool = site.folder / "spool" if host == "controller" else site.spool(host)
            spool.mkdir(exist_ok=True)
            link = self.folder / host / "jobwarden"
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(spool)

    def home(self, user):
        home = self.folder / f"home-{user}"
        home.mkdir(exist_ok=True)
        shutil.chown(home, user)
        return home

    def call(self, *command, user="root", env=None, check=True):
        group = pwd.getpwnam(user).pw_gid
        done = subprocess.run(
            [*self.inside, "setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups"]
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
