"""Optional dependencies, imported on first use."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This feature needs {module}, which comes with the '{extra}' extra: "
            f'run pip install ".[{extra}]" in a checkout of optuna_swarm.'
        ) from error
