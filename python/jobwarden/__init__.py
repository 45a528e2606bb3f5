"""Guards long jobs against GPU heat.

`jobwarden.gpu_temp_guard` is the guard; `jobwarden.log`, `jobwarden.checkpoint`,
`jobwarden.lightning` and `jobwarden.transformers` are the trainer's side. The guard is not imported
here, so that the trainer's side works without the compiled module.
"""

from ._progress import log

__all__ = ["log"]
