"""Ways into Lightning where a callback has none, under either of its two import names."""

import functools
import importlib
from collections.abc import Callable
from typing import Any


def is_a(value: object, *class_names: str) -> bool:
    return any(kind.__name__ in class_names for kind in type(value).__mro__)


def attributes(owner: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in names if hasattr(owner, name)}


def is_lightnings(value: object) -> bool:
    """Whether Lightning itself defines this class or function."""
    return getattr(value, "__module__", "").startswith(("lightning.", "pytorch_lightning."))


def lightning_module(trainer: Any, name: str) -> Any:
    package = type(trainer._signal_connector).__module__.partition(".trainer.")[0]
    return importlib.import_module(f"{package}.{name}")


class Hooks:
    """Stands in for methods of single objects. A stand-in gets the method as first argument."""

    def __init__(self) -> None:
        self._replaced: list[tuple[object, str]] = []

    def replace(self, owner: object, name: str, stand_in: Callable[..., object]) -> None:
        if hasattr(owner, name):
            setattr(owner, name, _StandIn(owner, name, stand_in))
            self._replaced.append((owner, name))

    def remove(self) -> None:
        while self._replaced:
            owner, name = self._replaced.pop()
            vars(owner).pop(name, None)


class _StandIn:
    def __init__(self, owner: object, name: str, stand_in: Callable[..., object]) -> None:
        self._method = (owner, name)
        self._call = functools.partial(stand_in, getattr(owner, name))

    def __call__(self, *arguments: object, **options: object) -> object:
        return self._call(*arguments, **options)

    def __reduce__(self) -> tuple[object, ...]:
        # A spawned DataLoader worker gets a copy of the Trainer if its dataset can reach it.
        return getattr, self._method
