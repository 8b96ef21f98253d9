"""Max-margin structured learning with a user in the loop."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from structlearn.energies import (
        Energy,
        GridEnergy,
        HammingLoss,
        KeepConnected,
        Problem,
        StarConvexity,
    )
    from structlearn.errors import InputError
    from structlearn.interaction import evaluate
    from structlearn.learning import DescentSVM, DynamicSVM, StructuredSVM, load_model
    from structlearn.systems import System, load_system

__all__ = [
    "DescentSVM",
    "DynamicSVM",
    "Energy",
    "GridEnergy",
    "HammingLoss",
    "InputError",
    "KeepConnected",
    "Problem",
    "StarConvexity",
    "StructuredSVM",
    "System",
    "evaluate",
    "load_model",
    "load_system",
]

# From light to heavy, so that a name costs no more imports than it needs.
_HOMES = ("errors", "energies", "interaction", "systems", "learning")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
