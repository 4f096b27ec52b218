"""What the peers that time themselves have in common."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def milliseconds(work: Callable[[T], object], subject: T) -> float:
    started = time.perf_counter()
    work(subject)
    return (time.perf_counter() - started) * 1e3


def each_timed(work: Callable[[T], object], subjects: Sequence[T]) -> list[float]:
    """Goes through the subjects once before they are timed."""
    for subject in subjects:
        work(subject)
    return [milliseconds(work, subject) for subject in subjects]
