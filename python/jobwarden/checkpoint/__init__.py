"""The trainer's side of a pause: save when asked, acknowledge, and resume.

with Checkpointer(save) as checkpoints:
    folder = checkpoints.resolve()
    for step in range(load(folder) if folder else 0, steps):
        train_one_step()
        checkpoints.step_done(step + 1)
"""

from ._checkpointer import Checkpointer
from ._last_words import watch_for_uncaught_exceptions

__all__ = ["Checkpointer"]

watch_for_uncaught_exceptions()
