"""`cmake --install`, into a prefix that was not known when it was built."""

import re
import shutil
from pathlib import Path

import pytest
import tomllib
from harness import strict_json
from installed import BUILD, SOURCE, VERSION, as_user, output_of, require, try_main_job


def test_the_program_runs_the_main_job(prefix, tmp_path):
    try_main_job(tmp_path, prefix / "bin/jobwarden")


@pytest.mark.parametrize("file", ["bin/jobwarden", "lib/libjobwarden.so"])
def test_nothing_is_linked_to_a_driver_or_to_the_build(prefix, file):
    needs = output_of("readelf", "--dynamic", prefix / file)
    assert "libc.so" in needs
    assert not re.search(f"nvidia|cuda|libpq|{re.escape(str(BUILD))}", needs)


def test_the_library_needs_no_database(prefix):
    needs = output_of("ldd", prefix / "lib/libjobwarden.so")
    assert "libc.so" in needs
    assert not re.search("sqlite|libpq", needs)


def test_a_job_runs_where_no_driver_can_be_loaded(prefix, tmp_path):
    (tmp_path / "libnvidia-ml.so.1").write_text("Hides a real one.")
    run = (prefix / "bin/jobwarden", "run", "--json", "-", "--", "/bin/true")
    report = strict_json(as_user(tmp_path, *run, LD_LIBRARY_PATH=str(tmp_path), PATH=str(tmp_path)))
    assert (report["job"]["state"], report["guard"]["active"]) == ("completed", False)


def test_an_outside_project_builds_against_it(prefix, tmp_path):
    project = shutil.copytree(Path(__file__).with_name("consumer"), tmp_path / "project")
    shutil.copy(prefix / "share/doc/jobwarden/examples/supervise.cpp", project)
    settings = (f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWANTED_VERSION={VERSION}")
    output_of("cmake", "-G", "Ninja", "-S", project, "-B", tmp_path / "build", *settings)
    output_of("cmake", "--build", tmp_path / "build")
    assert as_user(tmp_path, "build/supervise", "echo", "supervised") == "supervised\n"
    as_user(tmp_path, "build/promised_api")


def test_the_units_name_the_installed_files(prefix):
    units = sorted(prefix.glob("share/jobwarden/systemd/*"))
    started = re.findall(r'^ExecStart="(.*)"', "".join(map(Path.read_text, units)), re.M)
    program, backfill = prefix / "bin/jobwarden", prefix / "share/jobwarden/slurm/backfill"
    assert list(map(Path, started)) == [program, backfill, program, program]


def test_systemd_accepts_the_units(prefix):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd")
    output_of("systemd-analyze", "verify", *prefix.glob("share/jobwarden/systemd/*"))


def test_the_hooks_find_the_installed_program(prefix, tmp_path):
    job = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "n1", "JOBWARDEN_SPOOL_DIR": "spool"}
    for hook in ("prolog", "epilog"):
        as_user(tmp_path, "env", "--unset=PATH", prefix / "share/jobwarden/slurm" / hook, **job)
    assert len(list(tmp_path.glob("spool/jobs/*.notice"))) == 2
    for script in ("slurm/backfill", "pbs/jobwarden_hook.py"):
        assert f'"{prefix}/bin/jobwarden"' in (prefix / "share/jobwarden" / script).read_text()


def test_the_man_page_has_every_option(prefix, tmp_path):
    require(shutil.which("mandoc"), "mandoc")
    page = prefix / "share/man/man1/jobwarden.1"
    output_of("mandoc", "-T", "lint", "-W", "error", page)
    text = re.sub(".\b", "", output_of("mandoc", "-T", "ascii", "-O", "width=200", page))
    promised = tomllib.loads((SOURCE / "tests/front/promised_names.toml").read_text())["options"]
    for command, options in promised.items():
        section = re.search(rf"^   jobwarden {command} \[(.*?)^ {{0,3}}\w", text, re.M | re.S)[1]
        assert sorted(re.findall(r"^ {7}(--[\w-]+)", section, re.M)) == sorted(options.split())
        assert (
            as_user(tmp_path, prefix / "bin/jobwarden", *command.split(), "--help").split(
                "Example: "
            )[1]
            in section
        )


def test_it_can_be_staged_for_another_machine(tmp_path):
    output_of("env", f"DESTDIR={tmp_path}", "cmake", "--install", BUILD, "--prefix", "/opt/jw")
    unit = tmp_path / "opt/jw/share/jobwarden/systemd/jobwarden-agent.service"
    assert 'ExecStart="/opt/jw/bin/jobwarden" agent' in unit.read_text()
