"""A root folder with RHEL 8's glibc, a static BusyBox, and no other library."""

import os
import shutil

import pytest
from installed import as_user, output_of, require, try_main_job

ENTER = """
set -e
for top in dev proc sys; do mount --rbind "/$top" "$0/$top"; done
mount --bind "$1" "$0/tmp"
shift
exec unshare --root "$0" --wd /home env HOME=/home "$@"
"""


class OldHost:
    def __init__(self, root, environment):
        require(shutil.which("busybox"), "busybox-static")
        if os.geteuid() != 0:
            pytest.skip("needs root")
        self.root, self.home, self.tmp = root, root / "home", root / "tmp"
        for folder in ("bin", "dev", "etc", "home", "proc", "sys", "tmp"):
            (root / folder).mkdir(parents=True)
        (glibc,) = environment.glob("*/sysroot/lib64")
        assert (glibc / "libc.so.6").resolve().name == "libc-2.28.so"
        shutil.copytree(glibc, root / "lib64", symlinks=True)
        shutil.copy(shutil.which("busybox"), root / "bin")
        output_of("chroot", root, "/bin/busybox", "--install", "-s", "/bin")
        self.write("etc/passwd", "root:x:0:0::/home:/bin/sh\n")
        self.write("etc/group", "root:x:0:\n")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    @property
    def inside(self):
        return ("unshare", "--mount", "sh", "-c", ENTER, self.root, self.tmp)

    def run(self, *argv, **variables):
        return as_user(self.home, *self.inside, *argv, **variables)

    def try_main_job(self, program):
        try_main_job(self.home, *self.inside, program)

    def try_hooks_and_worker(self, prefix, postgres):
        """A job from Slurm's hooks to the store, whose socket is in /tmp as on RHEL."""
        self.tmp = postgres.folder
        store = ("--store", postgres.new_database().replace(f"host={postgres.folder}&", ""))
        program = f"{prefix}/bin/jobwarden"
        self.run(program, "db", "migrate", *store)
        job = ("SLURM_JOB_ID=4711", "SLURM_JOB_NODELIST=n1", "SLURM_JOB_USER=root")
        for hook in ("prolog", "epilog"):
            self.run("env", "-i", *job, f"{prefix}/share/jobwarden/slurm/{hook}")
        self.run(program, "worker", "--once", "--settle-seconds", 0, *store)
        assert "4711" in self.run(program, "jobs", *store)
