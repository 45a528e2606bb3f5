"""The callbacks take a training through a crash, and their way back to its place is no hang."""

import pytest
from framework_support import SCRIPTS, require
from trainers.pausing import PATIENCE_S, python, script_environment

require("torch", "lightning", "transformers")


@pytest.mark.parametrize("framework", ["lightning", "transformers"])
def test_a_retry_goes_on_from_a_periodic_save(jobwarden, trainer, framework):
    options = ("--checkpoint-every-seconds", 0.3, "--retries", 1, "--hang-timeout-seconds", 3.5)
    command = python(SCRIPTS / "slow_data_trainer.py", framework)
    run = jobwarden.start(*options, command=command, env=script_environment())
    assert run.wait(PATIENCE_S) == 0
    repeated = [it["number"] for it in trainer.logged("batch") if it["attempt"] == 1]
    assert repeated == list(range(repeated[0], 50))
    assert repeated[0] > 35
