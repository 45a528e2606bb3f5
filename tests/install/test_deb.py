"""The .deb, installed by dpkg into a throw-away overlay of this system."""

import os
import re
import shutil
import subprocess

import pytest
from installed import BUILD, VERSION, as_user, output_of, require, try_main_job

# Whatever the command changes lands in the overlay. It sees a running systemd, which is a stand-in.
IN_OVERLAY = r"""
set -e
for top in usr etc var; do
  mkdir -p "$0/$top" "$0/$top.work"
  mount -t overlay -o "lowerdir=/$top,upperdir=$0/$top,workdir=$0/$top.work" overlay "/$top"
done
mount -t tmpfs tmpfs /run
mkdir -p /run/systemd/system
printf '#!/bin/sh\necho "$*" >>"%s/systemctl.log"\n' "$0" >/run/systemctl
chmod +x /run/systemctl
export PATH=/run:/usr/sbin:/usr/bin:/sbin:/bin
exec "$@"
"""


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    require(shutil.which("dpkg-shlibdeps"), "dpkg-dev")
    folder = tmp_path_factory.mktemp("deb")
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob(f"jobwarden_{VERSION}_*.deb")
    return package


@pytest.fixture
def unpacked(deb, tmp_path):
    output_of("dpkg-deb", "--extract", deb, tmp_path / "root")
    return tmp_path / "root"


def test_it_depends_on_what_it_links_and_on_what_it_loads(deb):
    depends = output_of("dpkg-deb", "--field", deb, "Depends")
    for library in ("libpq5", "libsqlite3", "libmuparser", "libfmt", "libzstd", "zlib1g"):
        assert library in depends
    assert not re.search("nvidia|postgresql|slurm", depends)


def test_its_files_are_where_debian_looks(unpacked, tmp_path):
    for path in (
        "lib/systemd/system/jobwarden-backfill.timer",
        "lib/systemd/system-preset/90-jobwarden.preset",
        "lib/cmake/jobwarden/jobwardenConfig.cmake",
        "share/man/man1/jobwarden.1.gz",
        "share/zsh/vendor-completions/_jobwarden",
        "share/jobwarden/pbs/jobwarden_hook.py",
        "share/doc/jobwarden/LICENSE",
    ):
        assert (unpacked / "usr" / path).is_file()
    assert "uPlot" in (unpacked / "usr/share/doc/jobwarden/copyright").read_text()
    units = "".join(path.read_text() for path in unpacked.glob("usr/lib/systemd/system/*"))
    started = re.findall('^ExecStart="/(.*)"', units, re.M)
    assert [os.access(unpacked / path, os.X_OK) for path in started] == [True] * 4
    try_main_job(tmp_path, unpacked / "usr/bin/jobwarden")


def test_dpkg_installs_it_starts_nothing_and_removes_it(deb, tmp_path):
    overlay = tmp_path / "overlay"
    inside = ("unshare", "--mount", "sh", "-c", IN_OVERLAY, overlay)
    if subprocess.run([*inside, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs root, and overlay mounts")
    as_user(tmp_path, *inside, "dpkg", "--no-triggers", "--install", deb)
    assert (overlay / "systemctl.log").read_text() == "daemon-reload\n"
    assert list(overlay.glob("etc/**/jobwarden*")) == []

    try_main_job(tmp_path, *inside, "jobwarden")
    hook = ("env", "-i", "SLURM_JOB_ID=7", "/usr/share/jobwarden/slurm/epilog")
    as_user(tmp_path, *inside, *hook)

    as_user(tmp_path, *inside, "dpkg", "--no-triggers", "--purge", "jobwarden")
    assert "disable --now jobwarden-agent" in (overlay / "systemctl.log").read_text()
    assert list(overlay.glob("usr/**/*jobwarden*")) == []
    assert len(list(overlay.glob("var/spool/jobwarden/jobs/*.notice"))) == 1
