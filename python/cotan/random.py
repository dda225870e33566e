"""Random numbers without hidden state. Use each key once: draw from it, or make others with `split` or `fold_in`."""

from ._core.random import bernoulli, bits, fold_in, key, normal, randint, split, uniform

__all__ = ["bernoulli", "bits", "fold_in", "key", "normal", "randint", "split", "uniform"]
