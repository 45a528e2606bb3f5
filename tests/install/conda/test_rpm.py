"""The RPM, installed by rpm into a throw-away root that has only glibc 2.28."""

import os
import re

import pytest
from installed import SOURCE, VERSION, output_of


@pytest.fixture(scope="module")
def package(made):
    (path,) = made.glob(f"jobwarden-{VERSION}-1.*.rpm")
    return path


def test_it_offers_no_library_and_asks_for_none_but_glibc(package):
    provides, requires, files = (
        output_of("rpm", "--query", "--package", what, package).splitlines()
        for what in ("--provides", "--requires", "--list")
    )
    assert all(re.match(r"jobwarden(\(\S+\))? = ", line) for line in provides)
    assert [line for line in requires if re.search(r"(?<!rpm)lib", line)] == ["glibc >= 2.28"]
    assert [path for path in files if "jobwarden" not in path] == []


def test_rpm_installs_upgrades_and_removes_it(package, old_host, postgres):
    root = old_host.root
    (root / "run/systemd/system").mkdir(parents=True)
    old_host.write("bin/systemctl", '#!/bin/sh\necho "$*" >>/systemctl.log\n')
    (root / "bin/systemctl").chmod(0o755)
    # That root has no other package to meet the requirements.
    rpm = ("rpm", "--root", root, "--dbpath", "/var/lib/rpm", "--nodeps")

    output_of(*rpm, "--install", package)
    assert (root / "systemctl.log").read_text() == "daemon-reload\n"
    assert (root / "usr/lib/systemd/system-preset/90-jobwarden.preset").is_file()
    units = "".join(path.read_text() for path in root.glob("usr/lib/systemd/system/*"))
    started = re.findall('^ExecStart="/(.*?)"', units, re.M)
    assert "usr/bin/jobwarden" in started
    assert all(os.access(root / path, os.X_OK) for path in started)
    old_host.try_main_job("jobwarden")
    old_host.try_hooks_and_worker("/usr", postgres)

    (root / "etc/jobwarden/agent.env").write_text("The site's.")
    old_host.write("usr/share/jobwarden/python/jobwarden/__pycache__/lightning.pyc", "")
    # As in an upgrade, the new package is installed and then the old one is removed.
    output_of(*rpm, "--reinstall", package)
    assert (root / "systemctl.log").read_text() == "daemon-reload\n" * 3

    output_of(*rpm, "--erase", "jobwarden")
    names = " ".join(sorted(path.name for path in SOURCE.glob("integrations/systemd/*")))
    assert f"disable --now {names}\n" in (root / "systemctl.log").read_text()
    assert list(root.glob("usr/**/*jobwarden*")) == []
    assert (root / "etc/jobwarden/agent.env").read_text() == "The site's."
    assert (root / "var/spool/jobwarden").is_dir()
