"""The names of docs/compatibility.md. promised_names.toml lists them, and is only added to."""

import shutil

import pytest
import tomllib
from harness import TESTS, strict_json
from help_pages import help_pages, options_in, subcommands_in
from made_up_jobs import query
from stored_data import FORMATS, leave_killed_runs, succeed

PROMISED = tomllib.loads((TESTS / "front/promised_names.toml").read_text())
# Objects whose keys are data.
MAPS = ("metrics", "unavailable", "evidence")


def assert_as_promised(kind, found):
    def pairs(names):
        return {(subject, name) for subject, text in names.items() for name in text.split()}

    found = {subject: " ".join(names) for subject, names in found.items()}
    assert pairs(PROMISED[kind]) - pairs(found) == set(), "these were promised"
    assert pairs(found) - pairs(PROMISED[kind]) == set(), "add these to promised_names.toml"


def fields_of(value, path=""):
    if isinstance(value, list):
        return {field for item in value for field in fields_of(item, path)}
    fields = set()
    for key, inner in value.items() if isinstance(value, dict) else ():
        is_data = path.rstrip(".").rpartition(".")[2] in MAPS
        field = path + ("*" if is_data else key)
        fields |= {field} | fields_of(inner, field + ".")
    return fields


@pytest.fixture
def filled(jobwarden):
    """Gives the store jobs that have every field between them."""
    leave_killed_runs(jobwarden, FORMATS / "killed-runs-1")
    shutil.copy(FORMATS / "store-3.db", jobwarden.store)
    named = {"SLURM_JOB_ID": "1", "SLURM_JOB_NAME": "train"}
    assert jobwarden.start("--store-command", command=["true"], env=named).wait() == 0
    return jobwarden


def test_commands_and_options(jobwarden):
    pages = help_pages(jobwarden)
    commands = [command for command, page in pages.items() if not subcommands_in(page)]
    assert_as_promised("options", {command: options_in(pages[command]) for command in commands})


def test_json_fields(filled):
    filled.json("import", TESTS / "cases/all-core-metrics.csv", "--job-id", "all")
    compared = [filled.json("compare", 4710, 4720), filled.json("compare", 4720, "all")]
    # Each figure's change has the same fields.
    groups = [group for one in compared for group in (one["totals"], *one["metrics"].values())]
    changes = [group[name] for group in groups for name in group]
    for group in groups:
        group.update(dict.fromkeys(group))
    assert filled.start("--job-id", 1, command=["true"]).wait() == 0
    several = filled.json("report", 1)
    several["other_runs"].clear()  # Each is a report.
    results = {
        "report": [*filled.json("jobs"), several],
        "usage": filled.json("usage"),
        "nodes": filled.json("nodes", "--start", 0),
        "compare": compared,
        "a change in compare": changes,
        "doctor": strict_json(filled.call("doctor", "--json", "-").stdout),
    }
    assert_as_promised("json", {name: fields_of(result) for name, result in results.items()})


def test_csv_columns_keep_their_order(filled):
    for command, columns in PROMISED["csv"].items():
        header = succeed(filled, *command.split(), "--csv", "-").stdout.splitlines()[0]
        assert header.split(",")[: len(columns.split())] == columns.split()


@pytest.mark.parametrize("relation", PROMISED["sql"])
def test_sql_columns_keep_their_order(jobwarden, any_store, relation):
    succeed(jobwarden, "db", "migrate")
    statement = f"SELECT name FROM pragma_table_info('{relation}')"
    if any_store.startswith("postgresql://"):
        statement = f"""SELECT column_name FROM information_schema.columns
                        WHERE table_name = '{relation}' ORDER BY ordinal_position"""
    promised = PROMISED["sql"][relation].split()
    assert [name for (name,) in query(any_store, statement)][: len(promised)] == promised


def test_metrics_with_their_units_and_inputs_and_rules():
    def table(path):
        return tomllib.loads((TESTS.parent / "src" / path).read_text())

    catalogue = table("model/samples/catalogue.toml")
    metrics = [
        f"{metric['name']}:{metric['unit']}:{metric.get('json_unit', metric['unit'])}"
        for metric in catalogue["metric"]
    ]
    inputs = [*catalogue["counters"], *catalogue["gauges"]]
    rules = table("analysis/findings/rules.toml")["rule"]
    assert_as_promised("catalogue", {"metrics": metrics, "inputs": inputs, "rules": rules})
