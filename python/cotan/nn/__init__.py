"""Neural networks. A layer holds settings and no arrays: it asks a Scope for them by name."""

from .._core.nn import *
from ._models import Sequential as Sequential
from ._models import init as init
from ._models import train_step as train_step
from ._records import KvCache as KvCache
from ._records import Recurrence as Recurrence
from ._records import RecurrentResult as RecurrentResult
from ._records import Variables as Variables
