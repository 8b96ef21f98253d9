"""The error that every mistake in a user's input raises."""

import math
import numbers
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something is wrong with the data, a feature or a setting; the message says what."""


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Put the subject, such as an example or a file, before any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error.__cause__


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, got {value!r}")


def check_positive(name: str, value: object) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, got {value!r}")


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    if value not in list(choices):
        raise InputError(f"{name} must be one of {list(choices)}, got {value!r}")
