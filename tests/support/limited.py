"""A refusal is one line, within 256 MiB, and comes from no endless or quadratic work."""

import resource

from harness import one_line_error


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
    # The dearest refusal takes 0.7 s, but a busy virtual machine counts its delays as CPU time.
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def assert_refused(done, *words):
    one_line_error(done, *words)
    assert done.returncode > 0
    assert len(done.stderr) < 400
