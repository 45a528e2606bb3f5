"""A refusal is one line, within a second of CPU time and 256 MiB."""

import resource

from harness import one_line_error


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
    # Not the time by the clock, which depends on the machine's load.
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))


def assert_refused(done, *words):
    one_line_error(done, *words)
    assert done.returncode > 0
    assert len(done.stderr) < 400
