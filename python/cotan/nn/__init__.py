"""Neural networks. A layer holds settings and no arrays: it asks a Scope for them by name."""

import sys as _sys

from .._core.functions import log_softmax as log_softmax
from .._core.functions import relu as relu
from .._core.functions import sigmoid as sigmoid
from .._core.functions import softmax as softmax
from .._core.functions import softplus as softplus
from .._core.nn import *
from .._core.nn import initializers as initializers
from ._models import Sequential as Sequential
from ._models import init as init
from ._models import train_step as train_step
from ._records import KvCache as KvCache
from ._records import Recurrence as Recurrence
from ._records import RecurrentResult as RecurrentResult
from ._records import Variables as Variables

_sys.modules[f"{__name__}.initializers"] = initializers
