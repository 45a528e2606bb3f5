"""The Python API of docs/compatibility.md. These lists are only added to."""

import ast
import inspect

import pytest
from harness import TESTS
from jobwarden import checkpoint, gpu_temp_guard

BOTH = """enabled device nvml_device_index=0 pause_threshold_c=90.0 resume_threshold_c=80.0
          critical_threshold_c=None poll_interval_seconds=30.0"""
READINGS = """read_temperature_c is_active total_pause_events total_paused_seconds pause_threshold_c
              resume_threshold_c critical_threshold_c poll_interval_seconds"""
# For each class or function: its parameters, and its members.
PROMISED = {
    gpu_temp_guard.GPUTempSupervisor: (
        f"""{BOTH} checkpoint_dir='checkpoints' checkpoint_grace_seconds=30.0
            switch_on_thermal=False child_argv=None child_env=None log_fn""",
        f"{READINGS} run cancel cancelled_by checkpoint_grace_seconds switch_on_thermal",
    ),
    gpu_temp_guard.GPUTemperatureGuard: (BOTH, f"{READINGS} wait_until_safe last_temperature_c"),
    gpu_temp_guard.GPUTemperatureGuard.wait_until_safe: ("context=''", ""),
    gpu_temp_guard.GPUTempCheckResult: (
        "temp_c paused=False pause_duration_s=0.0 checks_during_pause=0 critical_seen=False",
        "repair_action",
    ),
    checkpoint.Checkpointer: (
        "save folder=None keep=2 every_steps=None all_ranks_write=False",
        "resolve step_done save close __enter__ __exit__",
    ),
}


@pytest.mark.parametrize("subject", PROMISED, ids=lambda subject: subject.__name__)
def test_parameters_defaults_and_members(subject):
    parameters, members = (set(names.split()) for names in PROMISED[subject])
    found = inspect.signature(subject).parameters.values()
    spellings = {text for one in found for text in (one.name, f"{one.name}={one.default!r}")}
    assert parameters <= spellings
    assert members <= set(dir(subject))
    required = {one.name for one in found if one.default is one.empty}
    assert required - {"self"} <= parameters


def test_the_function_and_the_error(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(gpu_temp_guard.GPUTelemetryError) as raised:
        gpu_temp_guard.read_temperature_from_nvidia_smi(nvml_device_index=0)
    assert isinstance(raised.value, RuntimeError)


@pytest.mark.parametrize(
    ("framework", "parameters"),
    [("lightning", {"folder", "keep", "every_steps"}), ("transformers", {"output_dir", "keep"})],
)
def test_the_callbacks(framework, parameters):
    """From the source, since the frameworks are optional."""
    module = ast.parse((TESTS.parent / f"python/jobwarden/{framework}.py").read_text())
    (callback,) = (
        part for part in module.body if getattr(part, "name", "") == "CheckpointCallback"
    )
    methods = {part.name: part.args for part in callback.body if isinstance(part, ast.FunctionDef)}
    assert "resolve" in methods
    assert parameters <= {
        one.arg for one in methods["__init__"].args + methods["__init__"].kwonlyargs
    }
