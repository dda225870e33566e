#!/usr/bin/env python3
"""Derive the constants of the elementary functions and print src/math/constants.cpp. Needs mpmath.

python3 src/math/derive_constants.py | clang-format-19 --assume-filename=x.cpp > src/math/constants.cpp
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp

Real = Any  # mpmath has no type annotations
Function = Callable[[Real], Real]

GRID_POINTS = 600
TWO_OVER_PI_WORDS = 19
TWO_OVER_PI_LEADING_ZEROS = 16


@dataclass(frozen=True)
class Format:
    name: str
    precision: int
    erf_saturation: int
    terms: dict[str, int]


FORMATS = [
    Format("f32", 24, 4, dict(exp=5, log=3, log_tail=3, sin=3, cos=4, atan=9, erf_near=7, erf_far=7)),
    Format("f64", 53, 6, dict(exp=10, log=7, log_tail=7, sin=6, cos=7, atan=20, erf_near=12, erf_far=18)),
]


@dataclass(frozen=True)
class Problem:
    """Make |weight * (polynomial - target)| small on [low, high]."""

    target: Function
    weight: Function
    low: Real
    high: Real


def problems(form: Format) -> dict[str, Problem]:
    """What each polynomial stands for. A weight turns its error into the relative error of the whole function."""
    half_ln2 = mp.log(2) / 2 * mp.mpf("1.0001")
    atanh_square = (3 - 2 * mp.sqrt(2)) ** 2 * mp.mpf("1.0001")
    # The quadrant comes from a rounded 2/pi, so a reduced angle can pass pi/4 a little.
    angle_square = (mp.pi / 4 * (1 + mp.mpf(2) ** (-6 if form.name == "f32" else -12))) ** 2

    def in_square(function: Function) -> Function:
        return lambda z: function(mp.sqrt(z))

    return {
        "exp": Problem(lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.exp(r), -half_ln2, half_ln2),
        "log": Problem(in_square(lambda s: 2 * (mp.atanh(s) - s) / s**3), lambda z: z / 2, 0, atanh_square),
        "log_tail": Problem(
            in_square(lambda s: 2 * (mp.atanh(s) - s - s**3 / 3) / s**5), lambda z: z**2 / 2, 0, atanh_square
        ),
        "sin": Problem(
            in_square(lambda r: (mp.sin(r) - r) / r**3), in_square(lambda r: r**3 / mp.sin(r)), 0, angle_square
        ),
        "cos": Problem(
            in_square(lambda r: (mp.cos(r) - 1) / r**2), in_square(lambda r: r**2 / mp.cos(r)), 0, angle_square
        ),
        "atan": Problem(in_square(lambda t: (mp.atan(t) - t) / t**3), in_square(lambda t: t**3 / mp.atan(t)), 0, 1),
        "erf_near": Problem(in_square(lambda x: mp.erf(x) / x - 1), in_square(lambda x: x / mp.erf(x)), 0, 1),
        "erf_far": Problem(
            lambda t: mp.log(mp.erfc(t + 1)),
            lambda t: mp.erfc(t + 1) + mp.mpf(2) ** (6 - form.precision),
            0,
            form.erf_saturation - 1,
        ),
    }


def alternating_peaks(errors: list[Real], level: Real, count: int) -> list[int]:
    """The positions of `count` peaks of alternating sign that reach `level`, the largest among them."""
    peaks: list[int] = []
    for i, error in enumerate(errors):
        if abs(error) < level:
            continue
        if not peaks or (error > 0) != (errors[peaks[-1]] > 0):
            peaks.append(i)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = i
    while len(peaks) > count:
        heights = [abs(errors[i]) for i in peaks]
        lowest = heights.index(min(heights))
        if 0 < lowest < len(peaks) - 1 and len(peaks) > count + 1:
            first = lowest - 1 if heights[lowest - 1] < heights[lowest + 1] else lowest
            del peaks[first : first + 2]  # An inner peak leaves with a neighbour, so that signs still alternate.
        else:
            del peaks[0 if heights[0] < heights[-1] else -1]
    return peaks


def remez(points: list[Real], targets: list[Real], weights: list[Real], terms: int) -> list[Real]:
    """The best polynomial of `terms` terms on the points, constant term first. Weights are positive."""
    reference = [(3 * i + 1) * len(points) // (3 * terms + 3) for i in range(terms + 1)]
    for _ in range(100):
        rows = [[points[i] ** k for k in range(terms)] + [(-1) ** n / weights[i]] for n, i in enumerate(reference)]
        *coefficients, level = mp.lu_solve(mp.matrix(rows), mp.matrix([targets[i] for i in reference]))
        errors = [w * (mp.polyval(coefficients[::-1], x) - y) for x, y, w in zip(points, targets, weights, strict=True)]
        if max(map(abs, errors)) <= abs(level) * 1.01:
            return list(coefficients)
        reference = alternating_peaks(errors, abs(level) * 0.999, terms + 1)
    raise ArithmeticError("the exchange did not settle")


def rounded(value: Real, precision: int) -> float:
    with mp.workprec(precision):
        return float(+value)


def fit(problem: Problem, terms: int, precision: int) -> tuple[list[float], Real]:
    """Rounded coefficients and their largest weighted error. After each rounding the higher terms are fitted again."""
    middle, radius = mp.mpf(problem.high + problem.low) / 2, mp.mpf(problem.high - problem.low) / 2
    points = [middle - radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * GRID_POINTS)) for i in range(GRID_POINTS)]
    targets, weights = [problem.target(x) for x in points], [problem.weight(x) for x in points]
    coefficients = []
    for remaining in range(terms, 0, -1):
        coefficients.append(rounded(remez(points, targets, weights, remaining)[0], precision))
        targets = [(y - coefficients[-1]) / x for x, y in zip(points, targets, strict=True)]
        weights = [w * abs(x) for x, w in zip(points, weights, strict=True)]
    return coefficients, max(abs(w * y) for y, w in zip(targets, weights, strict=True))


def split(value: Real, parts: int, precision: int) -> list[float]:
    """Floats whose sum is `value`, largest first."""
    if parts == 0:
        return []
    head = rounded(value, precision)
    return [head, *split(value - head, parts - 1, precision)]


def braced(values: list[float]) -> str:
    return "{" + ", ".join(value.hex() for value in values) + "}"


def define(form: Format) -> str:
    lines = [f"const Constants& {form.name}_constants() {{", "static const Constants constants{"]
    for name, value, parts in [("ln2", mp.log(2), 2), ("half_pi", mp.pi / 2, 3), ("two_thirds", mp.mpf(2) / 3, 2)]:
        lines.append(f".{name} = {braced(split(value, parts, form.precision))},")
    lines.append(f".erf_saturation = {form.erf_saturation},")
    for name, problem in problems(form).items():
        coefficients, error = fit(problem, form.terms[name], form.precision)
        lines += [f"// Relative error 2^{float(mp.log(error, 2)):.1f}", f".{name} = {braced(coefficients)},"]
    return "\n".join([*lines, "};", "return constants;", "}"])


def define_special() -> str:
    """Interpolation at Chebyshev's points is near enough to the best, and far quicker to find at these degrees."""

    def erfc(t: Real) -> Real:
        x = 4 * (1 + t) / (1 - t)
        return mp.erfc(x) * mp.exp(x**2) * (1 + 2 * x)

    def erfinv(w: Real) -> Real:
        x = mp.sqrt(-mp.expm1(-w))
        return mp.erfinv(x) / x

    def bessel(order: int) -> Function:
        return lambda t: mp.besseli(order, x := 16 / (t + 1)) * mp.exp(-x) * mp.sqrt(x)

    middle = mp.mpf(9) / 32
    fits: dict[str, tuple[Function, Real, Real, int]] = {
        "erfc": (erfc, -1, 0.75, 24),
        "erfinv_near": (lambda t: erfinv(t + 3), -3, 3, 26),
        "erfinv_far": (lambda t: erfinv((t + middle) ** -2) * (t + middle), 0.165 - middle, 0.41 - middle, 28),
        "lgamma": (lambda t: mp.loggamma(2 + t) / t, -0.5, 0.5, 20),
        "i0e_far": (bessel(0), -1, 1, 26),
        "i1e_far": (bessel(1), -1, 1, 26),
    }
    lines = ["const SpecialConstants& special_constants() {", "static const SpecialConstants constants{"]
    for name, (target, low, high, terms) in fits.items():
        points = [(low + high + (high - low) * mp.cospi(mp.mpf(2 * i + 1) / (2 * terms))) / 2 for i in range(terms)]
        powers = mp.matrix([[x**k for k in range(terms)] for x in points])
        coefficients = mp.lu_solve(powers, mp.matrix([target(x) for x in points]))
        lines.append(f".{name} = {braced([rounded(c, 53) for c in coefficients])},")
    return "\n".join([*lines, "};", "return constants;", "}"])


def two_over_pi() -> str:
    bits = 64 * TWO_OVER_PI_WORDS
    with mp.workprec(bits + 64):
        digits = f"{int(mp.ldexp(2 / mp.pi, bits - TWO_OVER_PI_LEADING_ZEROS)):0{bits // 4}x}"
    words = ", ".join(f"0x{digits[i : i + 16]}" for i in range(0, len(digits), 16))
    return f"const std::array<uint64_t, {TWO_OVER_PI_WORDS}> kTwoOverPiBits = {{{words}}};"


def main() -> None:
    mp.mp.prec = 300
    header = '// Written by derive_constants.py. Do not edit.\n#include "math/constants.h"'
    body = [*map(define, FORMATS), define_special(), two_over_pi()]
    print(header, "namespace cotan::ir::math {", *body, "}  // namespace cotan::ir::math", sep="\n\n")


if __name__ == "__main__":
    main()
