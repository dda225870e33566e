"""The contractions that products.py times."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    name: str
    subscripts: str
    extents: dict[str, int]
    dtype: str = "float64"

    def shapes(self) -> list[tuple[int, ...]]:
        return [tuple(self.extents[label] for label in term) for term in self.subscripts.split("->")[0].split(",")]

    def is_matmul(self) -> bool:
        return self.subscripts in ("ik,kj->ij", "bik,bkj->bij")


def square(dtype: str, n: int) -> Case:
    return Case(str(n), "ik,kj->ij", dict.fromkeys("ijk", n), dtype)


def batch(dtype: str, count: int, n: int) -> Case:
    return Case(f"{count} of {n}", "bik,bkj->bij", {"b": count} | dict.fromkeys("ijk", n), dtype)


def tccg(name: str, *extents: int) -> Case:
    """The name is result-A-B with the fastest axis first, and the extents follow the alphabet."""
    result, a, b = (term[::-1] for term in name.split("-"))
    return Case(name, f"{a},{b}->{result}", dict(zip("abcdefg", extents, strict=False)))


TYPES = ("float32", "float64", "complex64", "complex128")
GROUPS = {
    "small": [square(dtype, n) for dtype in TYPES for n in (8, 23, 64)],
    "large": [square(dtype, n) for dtype in TYPES for n in (256, 500, 1024, 2048)],
    "batched": [batch(dtype, 1000, n) for dtype in TYPES for n in (3, 8, 20)],
    "narrow": [
        Case("matrix by vector", "ik,k->i", {"i": 4096, "k": 4096}, "float32"),
        Case("the same, in cache", "ik,k->i", {"i": 1024, "k": 1024}, "float32"),
        Case("vector by matrix", "k,kj->j", {"j": 4096, "k": 4096}, "float32"),
        Case("16 by 16384 by 16", "ik,kj->ij", {"i": 16, "k": 16384, "j": 16}, "float32"),
        Case("4096 by 256 by 4", "ik,kj->ij", {"i": 4096, "k": 256, "j": 4}, "float32"),
    ],
    "bf16": [square("bfloat16", n) for n in (64, 256, 500, 1024)],
    "tccg": [
        tccg("abcde-efbad-cf", 24, 20, 24, 16, 24, 20),
        tccg("abcd-dbea-ec", 48, 40, 24, 48, 40),
        tccg("abc-bda-dc", 168, 144, 24, 156),
        tccg("abcdef-dega-gfbc", 24, 12, 8, 16, 12, 8, 24),
        tccg("abcdef-degb-gfac", 24, 12, 8, 16, 12, 8, 24),
        tccg("abcd-ea-ebcd", 48, 44, 44, 40, 48),
        tccg("abcd-ec-abed", 48, 44, 44, 40, 44),
        tccg("abc-adec-ebd", 48, 44, 40, 44, 48),
        tccg("ab-cad-dcb", 144, 156, 168, 144),
        tccg("abc-acd-db", 168, 156, 156, 144),
        tccg("ab-ac-cb", 1944, 1940, 1944),
        tccg("abcd-aebf-dfce", 48, 40, 40, 48, 44, 44),
    ],
    "network": [
        Case(
            "two-site DMRG",
            "xwa,astb,wvps,vuqt,yub->xpqy",
            dict.fromkeys("xaby", 256) | dict.fromkeys("wvu", 5) | dict.fromkeys("stpq", 2),
            "complex128",
        ),
        Case("permutation", "abcdef->fdbeca", dict.fromkeys("abcde", 12) | {"f": 16}),
    ],
}
