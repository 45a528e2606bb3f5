"""A Hydra application that keeps its checkpoints in Hydra's dated folder."""

from pathlib import Path

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from jobwarden.checkpoint import Checkpointer
from script_support import hold, log

ConfigStore.instance().store("config", {"rate": 1})


@hydra.main(config_name="config", version_base=None)
def train(config):
    seen = []
    folder = Path(HydraConfig.get().runtime.output_dir)
    with Checkpointer(
        lambda into: (into / "seen").write_text(" ".join(seen)), folder=folder
    ) as checkpoints:
        if saved := checkpoints.resolve():
            seen += (saved / "seen").read_text().split()
        log("start", step=f"{config.rate}.{len(seen)}")
        while len(seen) < 3:
            seen.append(f"{config.rate}.{len(seen) + 1}")
            hold(seen[-1])
            checkpoints.step_done(len(seen))
    log("end", step=" ".join(seen))


train()
