"""Past each limit of docs/limits.md: one line, within a second of CPU time and 256 MiB."""

import json
import struct

import pytest
from harness import TESTS
from limited import assert_refused

SMALL = TESTS / "cases/three-steps.csv"
MANY = 400_000
META = {"jobId": 7, "startTime": 1767607200, "duration": 60, "resources": [{"hostname": "n1"}]}
METRIC = '[[metric]]\nname = "m"\nscope = "cpu"\nunit = "1"\nformula = "{}"\n'


def with_config(capped, tmp_path, text):
    (tmp_path / "c.toml").write_text(text)
    return capped("aggregate", SMALL, "--config", "c.toml")


def with_archive(capped, tmp_path, extra):
    (tmp_path / "meta.json").write_text(json.dumps(META)[:-1] + f', "extra": {extra}}}')
    series = [{"hostname": "n1", "data": [1]}]
    data = {"load": {"node": {"timestep": 60, "series": series}}}
    (tmp_path / "data.json").write_text(json.dumps(data))
    return capped("aggregate", "meta.json")


@pytest.mark.parametrize("extra", ["[" * 32 + "]" * 32, "[" * 10**7, '{"a":' * 10**6], ids=len)
def test_nested_json(capped, tmp_path, extra):
    assert_refused(with_archive(capped, tmp_path, extra), "meta.json:1", "more than 32 deep")


@pytest.mark.parametrize("extra", ["[" * 31 + "]" * 31, json.dumps('"' + "[" * 99)], ids=len)
def test_json_within_the_limit(capped, tmp_path, extra):
    assert with_archive(capped, tmp_path, extra).returncode == 0


CONFIGS = {
    "arrays": ("a = " + "[" * MANY, "more than 32 deep"),
    "tables": ("a = " + "{a=" * (MANY // 2), "more than 32 deep"),
    "dotted key": ("a." * MANY + "a = 1", "more than 32 deep"),
    "dotted table": ("[mapping.likwid." + '"a".' * (MANY // 2) + "a]", "more than 32 deep"),
    "after a text": ('b = """\\"""\'""""\n' + "a." * MANY + "a = 1", "c.toml:2: it is nested"),
    "size": ("# a comment\n" * MANY, "at most 1 MiB"),
    "unknown key": ("a" * 2 * MANY + " = 1", "is not an option"),
    "min_seconds": (METRIC.format("cycles") + "min_seconds = 1e39", "from 0 to 1e+09"),
    "brackets": (METRIC.format("(" * MANY + "cycles" + ")" * MANY), "more than 4096 characters"),
    "sum": (METRIC.format("cycles+" * 600 + "1"), "more than 4096 characters"),
    "condition": (f'[rule.stall]\nwhen = "{"1 ? " * 2000}"', "more than 4096 characters"),
}


@pytest.mark.parametrize("kind", CONFIGS)
def test_a_config_file(capped, tmp_path, kind):
    text, words = CONFIGS[kind]
    assert_refused(with_config(capped, tmp_path, text), "c.toml", words)


def test_a_config_file_within_the_limits(capped, tmp_path):
    text = f"# {'[.' * 99}\nproject = '{'[.' * 99}'\n"
    done = with_config(capped, tmp_path, text + METRIC.format("(" * 2000 + "cycles" + ")" * 2000))
    assert done.returncode == 0, done.stderr


HOST_LISTS = {
    "one range": ("n[0-4294967295]", "more than 262144 hosts"),
    "one too many": ("n[0-262144]", "more than 262144 hosts"),
    "a product": ("n" + "[0-9]" * 30, "more than 262144 hosts"),
    "a sum": (("n" * 240 + "[1-200000],") * 9, "more than 262144 hosts"),
    "a long name": ("n[1-262144]" + "[1]" * 300, "longer than 255 characters"),
}


@pytest.mark.parametrize("kind", HOST_LISTS)
def test_a_host_list(capped, tmp_path, kind):
    hosts, words = HOST_LISTS[kind]
    assert_refused(capped("aggregate", SMALL, "--nodes", hosts), words)
    assert_refused(capped("job", "start", "--job-id", 7, "--nodes", hosts), words)


def test_the_longest_host_list(capped):
    assert capped("job", "start", "--job-id", 7, "--nodes", "r[1-512]n[1-512]").returncode == 0


def test_a_spool_of_nothing_but_records_that_claim_to_be_long(capped, tmp_path):
    (tmp_path / "spool").write_bytes((b"\x89JWS\x01\x01" + struct.pack("<I", 10**6)) * MANY)
    assert_refused(capped("aggregate", "spool"), "too many damaged records")


def test_an_endless_file_as_a_time_zone(capped):
    assert_refused(capped("aggregate", SMALL, "--timezone", "/dev/zero"), "such as Europe/Oslo")
