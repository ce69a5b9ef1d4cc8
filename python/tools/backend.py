"""scikit-build-core's build back end, except that a wheel's build fetches torch if the user has none."""

from typing import Any

from installed_torch import ANY_TORCH, installed
from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return [*build.get_requires_for_build_wheel(config_settings), *([] if installed() else [ANY_TORCH])]


get_requires_for_build_editable = get_requires_for_build_wheel
