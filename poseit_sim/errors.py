"""The errors that users see. The command line prints their message alone."""

from collections.abc import Iterable, Sequence


class PoseItError(Exception):
    """Base of every error that poseit-sim raises on purpose."""


class InputError(PoseItError, ValueError):
    """An argument or a file cannot be used. The message names the cause."""


class DivergedError(PoseItError):
    """A physics step gave an impossible state, so the episode has no label."""


def unknown_choice(kind: str, given: object, choices: Iterable[object]) -> InputError:
    return InputError(f"Unknown {kind} {given!r}. Choose from: {', '.join(map(str, choices))}.")


def chosen(kind: str, given: str | Iterable[str], choices: Sequence[str]) -> tuple[str, ...]:
    """One name or several, each of which must be among the choices."""
    names = (given,) if isinstance(given, str) else tuple(given)
    for name in names:
        if name not in choices:
            raise unknown_choice(kind, name, choices)
    return names


def require_within(name: str, value: float, low: float, high: float, unit: str = "") -> None:
    try:
        within = not getattr(value, "ndim", 0) and low <= value <= high
    except TypeError:
        within = False
    if not within:
        raise InputError(f"{name} must be from {low:.10g} to {high:.10g}{unit and ' '}{unit}, not {value!r}.")
