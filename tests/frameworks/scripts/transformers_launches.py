"""Launches transformers_trainer.py as a supervisor would, without importing the frameworks anew.

Each launch is a fork of one server. It is asked by the signal, and answers with the sentinel.
"""

import gc
import json
import multiprocessing
import os
import signal
import sys
from pathlib import Path

from trainers.pausing import PATIENCE_S

KILLED = -signal.SIGKILL

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["pytest", "transformers.trainer", "torch._dynamo"])


def _be_a_rank(folder, words, env, restarts):
    gc.freeze()  # The Trainer collects garbage, which would copy the whole of the fork.
    for name in [it for it in os.environ if it.startswith(("JOBWARDEN_", "SLURM_"))]:
        del os.environ[name]
    os.environ.update(env)
    os.chdir(folder)
    sys.argv = ["train.py", *words]
    sys.path.insert(0, str(Path(__file__).parents[2] / "trainers"))

    import torch
    import transformers_trainer
    from jobwarden.checkpoint._supervisor import SupervisorLink
    from script_support import log

    acknowledge = SupervisorLink.acknowledge

    def acknowledge_and_be_killed(link):
        asked = link.signals.requested
        acknowledge(link)
        if asked:
            objection = Path(env["JOBWARDEN_SENTINEL"]).read_text()
            log("acknowledged", objection=objection)
            if restarts or not objection:
                signal.raise_signal(signal.SIGKILL)

    SupervisorLink.acknowledge = acknowledge_and_be_killed
    torch.set_num_threads(1)
    if "RANK" in env:
        store = f"file://{env['TEST_STORE']}"
        torch.distributed.init_process_group("gloo", store, rank=int(env["RANK"]), world_size=2)
    try:
        transformers_trainer.main()
    except Exception as error:
        log("error", text=str(error))
        raise


class Job:
    """A folder in which the script is run, perhaps several times."""

    def __init__(self, folder, *words, ranks=1, **settings):
        self.folder, self.words, self.settings, self._ranks = folder, [*words], settings, ranks
        self.output_dir = folder / "checkpoints"
        self._launches = self._runs = self._attempt = 0
        folder.mkdir(exist_ok=True)

    def new_run(self):
        self._runs, self._attempt = self._runs + 1, 0

    def launch(self, at="", send=signal.SIGUSR1, *, resume=False, restarts=False, **env):
        """Returns the exit status. At the moment `at`, each rank gets the signal."""
        env = {
            # Nobody listens there, but the run has its id from it.
            "JOBWARDEN_CONTROL": f"jobwarden-test-{os.getpid()}-{self._runs:012d}",
            "JOBWARDEN_ATTEMPT": str(self._attempt),
            "JOBWARDEN_CHILD_GRACE_SECONDS": str(PATIENCE_S),
            "TEST_LOG": str(self.folder / "trainer.log"),
            "TEST_STORE": str(self.folder / f"store{self._launches}"),
            "TEST_SIGNAL_AT": at,
            "TEST_SIGNAL": str(int(send)),
            **env,
        }
        words = [*self.words, "--settings", json.dumps(self.settings)]
        words += ["--resume-from-checkpoint", "auto"] * (resume or self._attempt > 0)
        self._launches, self._attempt = self._launches + 1, self._attempt + 1
        ranks = [
            _FORKS.Process(
                target=_be_a_rank, args=(self.folder, words, env | self._env_of(rank), restarts)
            )
            for rank in range(self._ranks)
        ]
        try:
            for rank in ranks:
                rank.start()
            for rank in ranks:
                rank.join(PATIENCE_S)
            (status,) = {rank.exitcode for rank in ranks}
            return status
        finally:
            for rank in ranks:
                if rank.is_alive():
                    rank.kill()

    def _env_of(self, rank):
        env = {"JOBWARDEN_SENTINEL": str(self.folder / f"sentinel{rank}")}
        if self._ranks > 1:
            env |= {"RANK": str(rank), "LOCAL_RANK": str(rank), "GLOO_SOCKET_IFNAME": "lo"}
            env |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1"}
            env |= {"OMP_NUM_THREADS": "1"}
        return env

    def logged(self, event):
        entries = map(json.loads, (self.folder / "trainer.log").read_text().splitlines())
        return [entry for entry in entries if entry["event"] == event]

    def steps(self, event):
        return [entry["step"] for entry in self.logged(event)]
