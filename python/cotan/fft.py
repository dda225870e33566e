"""Discrete Fourier transforms of any length."""

from typing import Literal

from . import _core
from ._core import Array, functions
from ._core.fft import fft, fftn, fftshift, ifft, ifftn, ifftshift, irfft, irfftn, rfft, rfftn
from ._creation import placed
from .typing import ArrayLike, DTypeLike

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

Norm = Literal["backward", "ortho", "forward"]
OPPOSITE: dict[Norm, Norm] = {"backward": "forward", "forward": "backward"}


def hfft(x: ArrayLike, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The real transform of a Hermitian signal, given its first half."""
    return irfft(functions.conj(x), n=n, axis=axis, norm=OPPOSITE.get(norm, norm))


def ihfft(x: ArrayLike, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    """The inverse of `hfft`."""
    return functions.conj(rfft(x, n=n, axis=axis, norm=OPPOSITE.get(norm, norm)))


def fftfreq(n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: str | None = None) -> Array:
    """The frequency of each term of the `fft` of n samples that lie d apart."""
    return placed(_core.fft.fftfreq(n, d, dtype or "float64"), device)


def rfftfreq(n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: str | None = None) -> Array:
    """The same for `rfft`."""
    return placed(_core.fft.rfftfreq(n, d, dtype or "float64"), device)
