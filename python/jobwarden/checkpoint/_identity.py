"""What tells one training from another, such as the folds of a sweep, with nothing to configure."""

import dataclasses
import dis
import enum
import hashlib
import itertools
import linecache
import numbers
import os
import re
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

from . import _job, _supervisor

# They say how a training is launched, and not what it computes.
_OF_THE_LAUNCH = re.compile(r"resume.*|ckpt_path|device|(local_)?rank|hydra\..*")
# A training that is only made longer is still the same one.
_OF_THE_LENGTH = re.compile(r"(.*\.)?((max|num|n|total|train)_)*(steps|epochs|iters|iterations)")
# A word with the time or a temporary folder in it changes with the launch.
_MADE_UP = re.compile(r"'[^',]*(/tmp|(?<![.\d])\d{6}|\d{4}-\d\d|\d\d[-:]\d\d[-:]\d\d)[^',]*'")
_ASSIGN = ("STORE_", "UNPACK_", "EXTENDED_ARG")


class Identity(NamedTuple):
    """Digests, because arguments can hold secrets. Empty text stands for unknown."""

    arguments: str = ""
    recipe: str = ""  # The arguments without those for the training's length.
    loops: str = ""  # The values of the loops around it.
    place: str = ""  # Those, the calls that led to it, and how many such came before it.


def identify() -> tuple[Identity, bool]:
    """The identity of the training that now begins, and whether it is its launch's first."""
    # A notebook's arguments are its kernel's.
    words = [] if "ipykernel" in sys.modules else sys.argv[1:]
    added = {_plain_name(option) for option in _job.supervisors_options()}
    options = [
        (name, values)
        for name, values in _options(words)
        if name not in added and not _OF_THE_LAUNCH.fullmatch(name)
    ]
    script = os.path.basename(sys.argv[0])
    recipe = digest(script, [it for it in options if not _OF_THE_LENGTH.fullmatch(it[0])])
    loops = digest([value for frame in _callers() for value in _loop_values(frame)])
    calls = [_call(frame) for frame in _callers() if _is_the_users(frame)]
    place = digest(loops, _MADE_UP.sub("", ascii(calls[:2])))
    alike_before, all_before = _supervisor.count_training(recipe + place)
    identity = Identity(digest(script, options), recipe, loops, digest(place, alike_before))
    return identity, all_before == 0


def digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:12]


def _plain_name(option: str) -> str:
    return option.lstrip("-+").replace("-", "_")


def _options(words: list[str]) -> list[tuple[str, list[str]]]:
    """In the order of their names. A word that belongs to no option has an empty name."""
    found: list[tuple[str, list[str]]] = []
    takes_value = False
    for word in words:
        name, equals, value = word.partition("=")
        is_option = re.match(r"--?[A-Za-z]", word) is not None
        if takes_value and not is_option:
            found[-1][1].append(word)
        elif is_option or equals:
            found.append((_plain_name(name), [value] if equals else []))
        else:
            found.append(("", [word]))
        takes_value = is_option and not equals
    return sorted(found, key=lambda option: option[0])


def _callers() -> Iterator[FrameType]:
    frame = sys._getframe(1).f_back
    while frame is not None:
        if not frame.f_globals.get("__name__", "").startswith(("jobwarden.", "multiprocessing.")):
            yield frame
        frame = frame.f_back


def _loop_values(frame: FrameType) -> Iterator[object]:
    """The variables of the `for` loops that the frame is in.

    A mere count would take fold 1 for fold 0 in a script that skips the folds it has finished.
    """
    code = list(dis.get_instructions(frame.f_code))
    for at, loop in enumerate(code):
        if loop.opname != "FOR_ITER" or not loop.offset < frame.f_lasti < loop.argval:
            continue
        for store in itertools.takewhile(lambda it: it.opname.startswith(_ASSIGN), code[at + 1 :]):
            names = store.argval if isinstance(store.argval, tuple) else (store.argval,)
            stored = names[: store.opname.count("STORE_")]
            yield from (_plain(frame.f_locals.get(name)) for name in stored)
    # Optuna's loop has no variable.
    if type(trial := frame.f_locals.get("trial")).__module__.startswith("optuna."):
        yield _plain([getattr(trial, "number", None), getattr(trial, "params", None)])


def _is_the_users(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return "-packages/" not in file and not file.startswith(("<", os.path.dirname(os.__file__)))


def _call(frame: FrameType) -> object:
    """Its line's text, which most edits leave alone, and its function's arguments."""
    code = frame.f_code
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    line = linecache.getline(code.co_filename, frame.f_lineno).strip()
    return line, _plain({name: frame.f_locals.get(name) for name in names if name != "self"}, 5)


def _plain(value: Any, depth: int = 3) -> object:
    """What is the same in every launch: no addresses, and nothing large."""
    if isinstance(value, str | numbers.Number | os.PathLike | enum.Enum):
        return str(value)
    if depth == 0:
        return None
    if type(value).__name__ == "ndarray" and value.dtype.kind in "iu":  # The indices of a fold.
        return value.flat[:100].tolist()
    if isinstance(value, list | tuple):
        return [_plain(item, depth - 1) for item in value[:100]]
    if isinstance(value, type):
        return value.__name__
    if dataclasses.is_dataclass(value) or type(value).__name__.endswith("Namespace"):
        value = getattr(value, "__dict__", None)
    if not isinstance(value, dict):
        return None
    return [
        (key, _plain(item, depth - 1))
        for key, item in itertools.islice(value.items(), 100)
        if isinstance(key, str) and not _is_incidental(key)
    ]


def _is_incidental(name: str) -> bool:
    added = map(_plain_name, _job.supervisors_options())
    return name in added or any(it.fullmatch(name) for it in (_OF_THE_LAUNCH, _OF_THE_LENGTH))
