"""Metrics for PyTorch that never stall the training loop. They have the names and the calls of TorchMetrics.

`update` and a call of the metric never wait for the device, and only `compute` does.
"""

import torch

from ._build import TORCH as _TORCH
from ._build import VERSION as _VERSION

# This must come first, because the compiled part may not even load with another torch.
if str(torch.__version__) != _TORCH:
    raise ImportError(
        f"syncless was built for torch {_TORCH}, but torch {torch.__version__} is installed. Build it again, "
        "with `pip install --force-reinstall --no-deps --no-cache-dir SOURCE`, where SOURCE is its folder or URL."
    )

from ._base import CompositionalMetric as CompositionalMetric
from ._base import Metric as Metric
from ._base import Pending as Pending
from ._base import load as load
from ._base import reduce as reduce
from ._base import save as save
from ._metrics import *  # noqa: F403
from ._tools import *  # noqa: F403
from ._wrappers import *  # noqa: F403

__version__: str = _VERSION
