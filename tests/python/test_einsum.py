"""cotan einsum: its values against NumPy's, and the cost of its orders against opt_einsum's."""

import ast
import itertools
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
import opt_einsum
import pytest
from cli import cotan

Shapes = Sequence[tuple[int, ...]]


def einsum(subscripts: str, operands: Sequence[Any], *options: str) -> Any:
    np.savez("operands.npz", *operands)
    cotan("einsum", subscripts, "operands.npz", "-o", "result.npy", *options)
    return np.load("result.npy")


def whole_numbers(shapes: Shapes, dtype: Any = np.float64) -> list[Any]:
    """Their sums are exact in any order."""
    rng = np.random.default_rng(0)
    return [rng.integers(-3, 4, shape).astype(dtype) for shape in shapes]


def assert_same(actual: Any, expected: Any) -> None:
    np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ab,bc->ac", [(20, 30), (30, 40)]),
        (" b a , b C ", [(3, 2), (3, 4)]),
        ("ii", [(4, 4)]),
        ("iii->i", [(3, 3, 3)]),
        ("abab->ba", [(20, 3, 20, 3)]),
        ("ba", [(2, 3)]),
        (",i,->", [(), (5,), ()]),
        ("...ij,...jk", [(5, 1, 2, 3), (4, 3, 2)]),
        ("i...j,j...->...i", [(2, 5, 6, 3), (3, 6)]),
        ("...i", [(2, 3)]),
        ("ij,jk->...ki", [(2, 1), (3, 4)]),
        ("ij,ij,ij->j", [(1, 4), (3, 1), (3, 4)]),
        ("ij,jk->ik", [(2, 1), (0, 3)]),
        ("ab,cd,bx->dca", [(2, 3), (4, 5), (3, 2)]),
        ("xwa,astb,wvps,vuqt,yub->xpqy", [(9, 5, 9), (9, 2, 2, 9), (5, 5, 2, 2), (5, 5, 2, 2), (9, 5, 9)]),
    ],
)
def test_values_are_numpys(subscripts, shapes):
    operands = whole_numbers(shapes)
    assert_same(einsum(subscripts, operands), np.einsum(subscripts, *operands))


def test_random_expressions_have_numpys_values_and_types():
    rng = random.Random(1)
    for _ in range(40):
        extents = {label: rng.randint(1, 4) for label in "abcdAB"}
        terms = [rng.choices(list(extents), k=rng.randint(0, 4)) for _ in range(rng.randint(1, 5))]
        used = sorted({label for term in terms for label in term})
        output = "->..." + "".join(rng.sample(used, rng.randint(0, len(used)))) if rng.random() < 0.7 else ""
        operands = []
        for term in terms:
            own = {label: extent if rng.random() < 0.85 else 1 for label, extent in extents.items()}
            shape = [own[label] for label in term]
            if rng.random() < 0.3:
                place = rng.randint(0, len(term))
                term.insert(place, "...")
                shape[place:place] = [rng.choice([1, 2]), 3][rng.randint(0, 2) :]
            (x,) = whole_numbers([tuple(shape)], rng.choice([np.int8, np.int32, np.float32, np.complex64]))
            operands.append(x + 1j * np.flip(x) if x.dtype.kind == "c" else x)
        subscripts = ",".join(map("".join, terms)) + output
        assert_same(einsum(subscripts, operands, "--backend", "interpreter"), np.einsum(subscripts, *operands))


def test_a_ring_of_more_labels_than_letters():
    rng = np.random.default_rng(2)
    matrices = [np.linalg.qr(rng.normal(size=(3, 3)))[0] for _ in range(70)]
    subscripts = ",".join(f"[{i},{(i + 1) % 70}]" for i in range(70))
    np.testing.assert_allclose(einsum(subscripts, matrices), np.trace(np.linalg.multi_dot(matrices)), atol=1e-12)


def test_narrow_operands_give_a_wide_result():
    a, b = np.full((3, 300), 127, np.int8), np.full((300, 2), -128, np.int8)
    assert_same(einsum("ab,bc", [a, b], "--accumulator", "i32"), np.full((3, 2), -127 * 128 * 300, np.int32))
    ones = np.ones(257, ml_dtypes.bfloat16)
    assert_same(einsum("a,a", [ones, ones], "--result", "f32", "--threads", "2"), np.float32(257))


@dataclass
class Network:
    subscripts: str
    shapes: Shapes

    def explain(self, *options: str, status: int = 0) -> str:
        np.savez("operands.npz", *(np.zeros(shape, np.int8) for shape in self.shapes))
        return cotan("einsum", self.subscripts, "operands.npz", "--explain", *options, status=status)

    def their_order(self, optimize: Any) -> Any:
        return opt_einsum.contract_path(self.subscripts, *self.shapes, shapes=True, optimize=optimize)[1]

    def our_order(self, *options: str) -> Any:
        """As opt_einsum costs it, which must be what the command says."""
        flops, largest, path = (line.split(": ")[1] for line in self.explain(*options).splitlines()[:3])
        order = self.their_order(ast.literal_eval(path))
        assert float(flops.split()[0]) == pytest.approx(float(order.opt_cost), rel=1e-5)
        assert float(largest.split()[0]) == pytest.approx(float(order.largest_intermediate), rel=1e-5)
        return order


def network(count: int, edges: Sequence[Sequence[int]], rng: random.Random, most: int = 6) -> Network:
    """An edge lists the tensors that have a label, with -1 for the output."""
    labels = {opt_einsum.get_symbol(i): (edge, rng.randint(2, most)) for i, edge in enumerate(edges)}
    *terms, output = ("".join(x for x, (edge, _) in labels.items() if i in edge) for i in [*range(count), -1])
    return Network(",".join(terms) + "->" + output, [tuple(labels[x][1] for x in term) for term in terms])


def sparse_edges(count: int, rng: random.Random) -> list[tuple[int, ...]]:
    """A ring with chords, so each tensor has three neighbours."""
    ends = rng.sample(range(count), count)
    return [(i, (i + 1) % count) for i in range(count)] + list(zip(ends[::2], ends[1::2], strict=True))


def lattice_edges(rows: int, columns: int) -> list[tuple[int, ...]]:
    count = rows * columns
    return [(i, i + 1) for i in range(count) if (i + 1) % columns] + [(i, i + columns) for i in range(count - columns)]


def test_small_networks_cost_what_opt_einsums_optimal_does():
    rng = random.Random(3)
    for count in [3, 4, 5, 6, 7] * 4:
        edges = [rng.sample(range(-1, count), 2) for _ in range(rng.randint(2, 2 * count))]
        small = network(count, edges, rng)
        assert small.our_order().opt_cost == small.their_order("optimal").opt_cost, small


def test_no_path_is_cheaper_through_hyperedges():
    """Here opt_einsum's "optimal" can miss the best, so it is given every path to cost instead."""
    rng = random.Random(3)
    paths = list(itertools.product(*(itertools.combinations(range(left), 2) for left in range(5, 1, -1))))
    for _ in range(15):
        small = network(5, [rng.sample(range(-1, 5), rng.randint(2, 4)) for _ in range(rng.randint(2, 8))], rng)
        assert small.our_order().opt_cost == min(small.their_order(list(path)).opt_cost for path in paths), small


def test_twenty_tensors_get_a_proven_optimum():
    rng = random.Random(4)
    for edges in [sparse_edges(20, rng), lattice_edges(4, 5)]:
        twenty = network(20, edges, rng)
        assert "(optimal)" in twenty.explain()
        assert twenty.our_order().opt_cost <= twenty.their_order("dp").opt_cost


def test_large_networks_cost_no_more_than_a_greedy_order():
    rng = random.Random(5)
    batched_chain = [*itertools.pairwise([-1, *range(150), -1]), range(-1, 150)]
    for count, edges in [(200, sparse_edges(200, rng)), (144, lattice_edges(12, 12)), (150, batched_chain)]:
        large = network(count, edges, rng, most=4)
        assert large.our_order().opt_cost <= large.their_order("greedy").opt_cost


def test_a_memory_limit_is_paid_for_in_flops():
    chain = Network("ab,bc,cd->ad", [(2, 3), (3, 20), (20, 10)])
    assert chain.our_order().opt_cost == 2 * (2 * 3 * 20 + 2 * 20 * 10)
    assert chain.our_order("--memory-limit", "39").opt_cost == 2 * (3 * 20 * 10 + 2 * 3 * 10)
    assert "30 elements, but the memory limit is 29" in chain.explain("--memory-limit", "29", status=1)


def test_explain_prints_the_tree_of_a_given_path():
    assert Network("ab,bc,cdd->a", [(2, 3), (3, 4), (4, 5, 5)]).explain("--path", "(0,1),(0,1)") == (
        "flops: 84\n"
        "largest intermediate: 8 elements\n"
        "path: [(0,1), (0,1)]\n"
        "a  [2]  16 flops\n"
        "|- ac  [2,4]  48 flops\n"
        "|  |- ab  [2,3]  operand 0\n"
        "|  `- bc  [3,4]  operand 1\n"
        "`- cdd->c  [4,5,5]  operand 2  20 flops\n"
    )


def test_mistakes_have_their_exit_statuses():
    pair = Network("ab,bc->ac", [(2, 3), (4, 5)])
    assert re.fullmatch(r"cotan: einsum: label b has extent 3 .*\n  ab,bc->ac\n     \^\n", pair.explain(status=1))
    assert "not a list of pairs" in pair.explain("--path", "0,1,2", status=2)
    assert "--result" in pair.explain("--result", "float", status=2)
