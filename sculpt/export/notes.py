"""The lines that tell people what to do with an export."""

from pathlib import Path

import numpy as np


def typed(*numbers: float) -> str:
    """For people to type in: exact to well past Float32, and without an exponent."""
    return ", ".join(np.format_float_positional(number + 0.0, 11, fractional=False, trim="-") for number in numbers)


def write_notes(notes: list[str], path: Path) -> None:
    path.write_text("".join(f"{note}\n" for note in notes), "utf-8")
