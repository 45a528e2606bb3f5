"""Temporary changes to a Trainer, for the moments at which it calls no callback."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any


@contextlib.contextmanager
def overridden(target: object, **values: object) -> Iterator[None]:
    before = {name: value for name, value in vars(target).items() if name in values}
    vars(target).update(values)
    try:
        yield
    finally:
        for name in values:
            vars(target).pop(name, None)
        vars(target).update(before)


def wrapped(
    target: object, **wrappers: Callable[..., Any]
) -> contextlib.AbstractContextManager[None]:
    """Each wrapper is called in place of the method of its name, and gets that method first."""
    methods = {name: functools.partial(it, getattr(target, name)) for name, it in wrappers.items()}
    return overridden(target, **methods)
