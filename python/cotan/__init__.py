"""Cotan records array code, differentiates it and compiles the whole of it, loops included.

The functions on arrays follow the array API standard. They run at once on a slow interpreter, and at full speed, with
the same bits, under `jit`.
"""

from . import fft as fft
from . import linalg as linalg
from . import nn as nn
from . import random as random
from ._contractions import *
from ._control import *
from ._core import Array as Array
from ._core import ArrayType as ArrayType
from ._core import BackendInfo as BackendInfo
from ._core import ContractionOrder as ContractionOrder
from ._core import DType as DType
from ._core import Error as Error
from ._core import Executable as Executable
from ._core import IndexingError as IndexingError
from ._core import InternalError as InternalError
from ._core import Program as Program
from ._core import SparseMatrix as SparseMatrix
from ._core import backends as backends
from ._core import dot as dot
from ._core import from_stablehlo as from_stablehlo
from ._core import load_npy as load_npy
from ._core import load_npz as load_npz
from ._core import load_safetensors as load_safetensors
from ._core import load_stablehlo as load_stablehlo
from ._core import matmul as matmul
from ._core import ncon as ncon
from ._core import outer as outer
from ._core import save_gpu_source as save_gpu_source
from ._core import save_npy as save_npy
from ._core import save_npz as save_npz
from ._core import save_object as save_object
from ._core import save_safetensors as save_safetensors
from ._core import save_stablehlo as save_stablehlo
from ._core import to_stablehlo as to_stablehlo
from ._core import version as _version
from ._core import with_gradients as with_gradients
from ._core.functions import *
from ._creation import *
from ._dtypes import *
from ._info import __array_api_version__ as __array_api_version__
from ._info import __array_namespace_info__ as __array_namespace_info__
from ._jax import *
from ._manipulation import *
from ._programs import *
from ._statistics import *
from ._transforms import *
from ._trees import *

__version__ = _version
# Pickles name these two, and must not depend on the package's inner layout.
frombuffer.__module__ = dtype.__module__ = __name__  # noqa: F405

e = 2.718281828459045
pi = 3.141592653589793
inf = float("inf")
nan = float("nan")
newaxis = None
