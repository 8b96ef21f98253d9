"""Feature functions, and the decorators that declare them."""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from structlearn.errors import InputError, check_choice
from structlearn.labels import Shape

Image = NDArray[np.floating[Any]]
Function = Callable[..., Any]
Kind = Literal["unary", "pairwise"]
Use = bool | Literal["first"]


@dataclass(frozen=True, eq=False, repr=False)
class Feature:
    """A function that gives columns of numbers per pixel or per edge; each gets a weight."""

    function: Function
    kind: Kind
    stateful: bool
    name: str
    params: Mapping[str, Any] = field(default_factory=dict)
    settles: bool = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **{**self.params, **kwargs})

    def using(self, **params: Any) -> "Feature":
        """Return the same feature with other values for its keyword arguments."""
        if unknown := sorted(params.keys() - self._keywords.keys()):
            raise InputError(
                f"feature {self.name!r} has no parameter {unknown[0]!r};"
                f" it has {sorted(self.settings)}"
            )
        return replace(self, params={**self.params, **params})

    @property
    def settings(self) -> dict[str, Any]:
        """The keyword arguments in force, defaults included."""
        defaults = {name: value for name, value in self._keywords.items() if name != "ndim"}
        return {**defaults, **self.params}

    def columns(self, shape: Shape, ndim: int, *args: Any) -> tuple[list[str], list[NDArray[Any]]]:
        """Call the function, and return its columns' names and its values as matrices.

        `shape` is that of one column: the image's, or `(n_edges,)`.
        """
        if self.settles and self in args[-1].cache:
            return args[-1].cache[self]
        try:
            output = self(*args, ndim=ndim) if "ndim" in self._keywords else self(*args)
        except InputError as error:
            raise InputError(f"feature {self.name!r}: {error}") from error
        except Exception as error:
            message = f"feature {self.name!r} raised {type(error).__name__}: {error}"
            raise InputError(message) from error
        if isinstance(output, Mapping):
            parts = {f"{self.name}[{key}]": values for key, values in output.items()}
        else:
            parts = {self.name: output}
        names, matrices = [], []
        for name, values in parts.items():
            matrices.append(_as_matrix(name, values, shape))
            width = matrices[-1].shape[1]
            names += [name] if width == 1 else [f"{name}[{i}]" for i in range(width)]
        if self.settles and all((args[-1].strokes == label).any() for label in (0, 1)):
            args[-1].cache[self] = names, matrices
        return names, matrices

    @cached_property
    def _keywords(self) -> dict[str, Any]:
        parameters = inspect.signature(self.function).parameters.values()
        return {p.name: p.default for p in parameters if p.default is not p.empty}

    def __repr__(self) -> str:
        params = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        return f"{self.name}.using({params})" if params else self.name

    def __deepcopy__(self, memo: object) -> "Feature":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # A decorated function's name leads to its feature, so pickle cannot find the function.
        module = getattr(self.function, "__module__", "")
        name = getattr(self.function, "__qualname__", "")
        declared = getattr(sys.modules.get(module), name, None)
        fields = self.kind, self.stateful, self.name, dict(self.params), self.settles
        if isinstance(declared, Feature) and declared.function is self.function:
            return _restore, (module, name, *fields)
        return Feature, (self.function, *fields)


def _restore(module: str, name: str, *fields: Any) -> Feature:
    __import__(module)
    return Feature(getattr(sys.modules[module], name).function, *fields)


def _as_matrix(name: str, values: Any, shape: Shape) -> NDArray[Any]:
    values = np.asarray(values)
    if values.dtype.kind not in "biuf":
        got = "None" if values.shape == () and values.item() is None else values.dtype
        raise InputError(f"feature {name!r} must return real numbers, got {got}")
    if values.shape[: len(shape)] != shape or values.ndim > len(shape) + 1:
        with_columns = f"({', '.join(map(str, shape))}, k)"
        raise InputError(
            f"feature {name!r} returned shape {values.shape}, expected {shape} or {with_columns}"
        )
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float32)
    width = values.shape[-1] if values.ndim > len(shape) else 1
    return values.reshape(int(np.prod(shape)), width)


class _Declare:
    """A decorator that works both bare and with `state=` or `name=`."""

    def __init__(self, kind: Kind, doc: str) -> None:
        self._kind, self.__doc__ = kind, doc

    @overload
    def __call__(self, function: Function, *, state: Use = ..., name: str = ...) -> Feature: ...
    @overload
    def __call__(self, *, state: Use = ..., name: str = ...) -> Callable[[Function], Feature]: ...
    def __call__(
        self, function: Function | None = None, *, state: Use = False, name: str = ""
    ) -> Feature | Callable[[Function], Feature]:
        check_choice("state", state, (False, True, "first"))

        def declare(function: Function) -> Feature:
            own_name = getattr(function, "__name__", type(function).__name__)
            return Feature(
                function, self._kind, bool(state), name or own_name, {}, state == "first"
            )

        return declare if function is None else declare(function)


unary = _Declare(
    "unary",
    """Declare `f(image)` as evidence for the object at each pixel.

    It returns `(H, W)`, `(H, W, k)`, or a dict of such arrays whose keys name the columns. With
    `state=True` it is `f(image, state)`, and is computed again after every stroke. With
    `state="first"` it keeps the value that it has once both labels have strokes.
    """,
)
pairwise = _Declare(
    "pairwise",
    """Declare `f(image, p, q)` as a non-negative cost of cutting each edge.

    `p` and `q` are index tuples of the edges' two ends. It returns `(n_edges,)`, `(n_edges, k)`,
    or a dict of such arrays. With `state=True` it is `f(image, p, q, state)`.
    """,
)
