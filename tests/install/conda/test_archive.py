"""The archive, unpacked on a host that has only glibc 2.28."""

import contextlib
import re
import shutil
import socket
import subprocess
import tarfile
from pathlib import Path

import pytest
from installed import SOURCE, VERSION, as_user, output_of
from postgres import SERVER_USER, Postgres

PLACE = "/opt/50% & more"
PREFIX = f"{PLACE}/jobwarden-{VERSION}"
RHEL_CERTIFICATES = "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
# As RHEL 9 has it. No other OpenSSL accepts it.
RHEL_OPENSSL_CNF = """
config_diagnostics = 1
openssl_conf = openssl_init
[openssl_init]
alg_section = evp_properties
[evp_properties]
rh-allow-sha1-signatures = yes
"""


@pytest.fixture(scope="module")
def archive(made):
    (path,) = made.glob(f"jobwarden-{VERSION}-linux-*.tar.gz")
    return path


@pytest.fixture(scope="module")
def unpacked(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    output_of("tar", "-xf", archive, "-C", folder)
    return folder / f"jobwarden-{VERSION}"


@pytest.fixture(scope="module")
def contents(unpacked):
    files = filter(Path.is_file, unpacked.rglob("*"))
    return {path.relative_to(unpacked): path.read_bytes() for path in files}


@pytest.fixture
def host(old_host, unpacked):
    shutil.copytree(unpacked, f"{old_host.root}{PREFIX}", symlinks=True)
    return old_host


def elf_files(contents):
    return [path for path, data in contents.items() if data.startswith(b"\x7fELF")]


def test_it_runs_the_main_job_and_a_clusters_job(host, postgres):
    host.try_main_job(f"{PREFIX}/bin/jobwarden")
    host.try_hooks_and_worker(PREFIX, postgres)


def test_glibc_2_28_has_every_symbol_that_any_file_needs(host, unpacked, contents):
    files = elf_files(contents)
    assert {"jobwarden", "libpq.so.5", "libcurl.so.4"} <= {path.name for path in files}
    needs = output_of("readelf", "--version-info", "--wide", *files, cwd=unpacked)
    assert max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs))) <= 28

    (loader,) = host.root.glob("lib64/ld-linux*")
    as_ldd_r = "LD_TRACE_LOADED_OBJECTS=1 LD_BIND_NOW=1 LD_WARN=1"
    each = f'for file; do {as_ldd_r} /lib64/{loader.name} "$file" 2>&1; done'
    said = host.run("sh", "-c", each, "sh", *(f"{PREFIX}/{path}" for path in files))
    assert "/lib64/libc.so.6" in said
    assert not re.search("not found|undefined", said)


def test_it_brings_each_library_that_its_programs_name(unpacked, contents, environment):
    programs = [path for path in elf_files(contents) if path.parent != Path("lib/jobwarden")]
    named = re.findall(
        rb"lib[\w+-]+\.so[.\d]+(?=\0)", b"".join(contents[path] for path in programs)
    )
    glibc = environment.glob("*/sysroot/lib64/*")
    there = {path.name for path in (*glibc, *unpacked.glob("lib/jobwarden/*"))}
    assert set(map(bytes.decode, named)) - there == {"libnvidia-ml.so.1"}


def test_no_file_names_the_build_machine(contents, environment):
    folders = (f"{environment}/".encode(), f"{SOURCE}/".encode())
    assert [path for path, data in contents.items() if any(name in data for name in folders)] == []
    assert f"\0/{RHEL_CERTIFICATES}\0".encode() in contents[Path("lib/jobwarden/libcurl.so.4")]


def test_all_can_read_it_and_only_root_can_change_it(archive):
    with tarfile.open(archive) as members:
        assert {(one.uid, one.gid, one.mode) for one in members} == {(0, 0, 0o644), (0, 0, 0o755)}


def test_each_bundled_package_has_its_licence(unpacked):
    licences = unpacked / "share/licenses/jobwarden"
    listed = dict(re.findall(r"^(\S+) \S+ \S+: (.*)", (licences / "BUNDLED").read_text(), re.M))
    assert {"libpq", "libcurl", "openssl", "libstdcxx"} <= listed.keys()
    # SQLite is in the public domain.
    assert [name for name in listed if not any(licences.glob(f"{name}/*"))] == ["libsqlite"]


def test_it_and_the_job_each_keep_their_own_libraries(unpacked, tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("Of an older compiler's module.")
    run = (unpacked / "bin/jobwarden", "run", "--", "env")
    variables = as_user(tmp_path, *run, LD_LIBRARY_PATH=str(tmp_path))
    assert re.findall("^LD_.*", variables, re.M) == [f"LD_LIBRARY_PATH={tmp_path}"]
    assert str(unpacked) not in variables


def test_a_trainer_can_use_its_helpers(unpacked, tmp_path):
    helpers = {
        "PYTHONPATH": str(unpacked / "share/jobwarden/python"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    trainer = unpacked / "share/doc/jobwarden/examples/train_numbers.py"
    assert "usage: " in as_user(tmp_path, "python3", trainer, "--help", **helpers)
    header = (
        "-fsyntax-only",
        "-std=c++20",
        "-Iinclude",
        "-xc++",
        "include/jobwarden/checkpoint.hpp",
    )
    output_of("c++", *header, cwd=unpacked)


def test_the_units_and_the_pbs_hook_follow_a_move(unpacked, tmp_path):
    prefix = tmp_path / "first"
    shutil.copytree(unpacked / "share/jobwarden", prefix / "share/jobwarden")
    output_of(prefix / "share/jobwarden/relocate")
    prefix = prefix.rename(tmp_path / "50% & more")
    shared = prefix / "share/jobwarden"
    output_of(shared / "relocate")
    assert f'"{prefix}/bin/jobwarden"' in (shared / "pbs/jobwarden_hook.py").read_text()
    agent = (shared / "systemd/jobwarden-agent.service").read_text()
    assert f'ExecStart="{tmp_path}/50%% & more/bin/jobwarden" agent' in agent
    assert len(list(shared.glob("systemd/*"))) == len(list(SOURCE.glob("integrations/systemd/*")))


@pytest.fixture
def tls_server():
    with contextlib.closing(Postgres()) as server, socket.socket() as probe:
        files = ("-keyout", "server.key", "-out", "server.crt")
        name = ("-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1")
        request = ("openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *files, *name)
        output_of(*request, cwd=server.folder / "data", **SERVER_USER)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        server.crash()
        server.settings = f"-c ssl=on -c listen_addresses=127.0.0.1 -c port={port}"
        server.start()
        yield port, (server.folder / "data/server.crt").read_text()


def test_tls_uses_the_hosts_certificates_and_services(host, tls_server):
    port, certificate = tls_server
    settings = f"host=127.0.0.1 port={port} user=test sslmode=verify-full sslrootcert=system"
    host.write("etc/pg_service.conf", "\n".join(["[store]", *settings.split(), ""]))
    for folder in ("etc/pki/tls", "etc/ssl"):
        host.write(f"{folder}/openssl.cnf", RHEL_OPENSSL_CNF)
    store = "postgresql:///postgres?service=store"
    migrate = (f"{PREFIX}/bin/jobwarden", "db", "migrate", "--store", store)

    untrusted = subprocess.run([*host.inside, *migrate], capture_output=True, text=True)
    assert "certificate verify failed" in untrusted.stderr
    host.write(RHEL_CERTIFICATES, certificate)
    host.run(*migrate)
