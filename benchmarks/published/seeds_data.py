"""The UCI Seeds data (Charytanowicz and others, 2010), from a file or from OpenML."""

import math
import re
import socket
import warnings
from http.client import HTTPException
from itertools import dropwhile
from pathlib import Path

import numpy as np
from sklearn.datasets import fetch_openml

type Data = tuple[np.ndarray, np.ndarray]

N_MEASUREMENTS, VARIETY_SIZES = 7, [70, 70, 70]
OPENML_ID, TIMEOUT_SECONDS = 1499, 5
FIELD = re.compile(r'[^\s,;"]+')  # the UCI original has runs of tabs between some fields


def read_seeds(path: Path) -> Data:
    """Read the UCI original or a CSV, with or without a header. A bad file raises ValueError."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text. Save it as a UTF-8 CSV.") from error
    rows = [(number, FIELD.findall(line)) for number, line in enumerate(lines, start=1)]
    rows = [(number, fields) for number, fields in rows if fields]
    rows = list(dropwhile(lambda row: not any(map(_is_number, row[1])), rows))  # the header
    for number, fields in rows:
        if len(fields) != N_MEASUREMENTS + 1:
            raise ValueError(
                f"{path}, line {number}: expected {N_MEASUREMENTS} measurements with decimal "
                f"points, then the variety, but found {len(fields)} fields in "
                f"{lines[number - 1][:80]!r}."
            )
        for text in fields[:-1]:
            if not _is_number(text):
                raise ValueError(f"{path}, line {number}: {text!r} is not a finite number.")
    return _checked([fields[:-1] for _, fields in rows], [fields[-1] for _, fields in rows], path)


def fetch_seeds() -> Data:
    """Download the data, or take scikit-learn's cached copy. Any failure is a ConnectionError."""
    previous_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT_SECONDS)  # fetch_openml sets none, and could wait for minutes
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error")
            X, y = fetch_openml(data_id=OPENML_ID, return_X_y=True, as_frame=False, n_retries=1)
        return _checked(X, y, "the download")
    except (OSError, HTTPException, ValueError) as error:
        raise ConnectionError(f"Could not get the Seeds data from OpenML ({error}).") from error
    finally:
        socket.setdefaulttimeout(previous_timeout)


def _checked(measurements: np.ndarray | list, varieties: np.ndarray | list, source: object) -> Data:
    _, y, sizes = np.unique(varieties, return_inverse=True, return_counts=True)
    if sizes.tolist() != VARIETY_SIZES:
        found = f"groups of {sizes.tolist()}" if len(sizes) == 3 else f"{len(sizes)} groups"
        raise ValueError(
            f"Seeds has 3 varieties of 70 rows each, named in its last column, but {source} has "
            f"{len(y)} rows in {found}."
        )
    return np.array(measurements, dtype=float, order="C"), y


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
