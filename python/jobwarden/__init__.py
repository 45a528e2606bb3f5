"""Guards long jobs against GPU heat.

`jobwarden.gpu_temp_guard` is the guard; `jobwarden.checkpoint`, `jobwarden.lightning` and
`jobwarden.transformers` are the trainer's side. Nothing is imported here, so that the trainer's
side works without the compiled module.
"""
