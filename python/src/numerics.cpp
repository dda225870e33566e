// Products, contractions, linear algebra, Fourier transforms and random numbers.
#include "binding.h"

namespace cotan::python {
namespace {

using std::int64_t;
using MaybeType = std::optional<DType>;
using Limit = std::optional<int64_t>;
using Axes = std::vector<int>;

void bind_products(nb::module_& core) {
  define(
      core, "matmul",
      [](const Operand& a, const Array& b, MaybeType accumulator, MaybeType result) {
        return matmul(a, b, {accumulator, result});
      },
      "x1"_a, "x2"_a, nb::kw_only(), "accumulator"_a = nb::none(), "result"_a = nb::none(),
      "The matrix product, summed in the type `accumulator` and returned in the type `result`.");
  define(core, "outer", outer, "x1"_a, "x2"_a, "result[i, j] = x1[i] * x2[j], on the flattened operands.");
  define(core, "dot", dot, "x1"_a, "x2"_a, "Sums the last axis of x1 with the last but one of x2, or its only one.");
  define(core, "cross", cross);
  define(core, "dot_general",
         [](const Operand& a, const Array& b, Axes a_summed, Axes b_summed, Axes a_batch, Axes b_batch) {
           return dot_general(a, b, {std::move(a_summed), std::move(b_summed)},
                              {std::move(a_batch), std::move(b_batch)});
         });
}

void bind_contractions(nb::module_& core) {
  nb::class_<ContractionOrder>(core, "ContractionOrder",
                               "The order of a contraction, and its cost. It prints as a tree.")
      .def_ro("path", &ContractionOrder::path, "As NumPy writes it.")
      .def_ro("flops", &ContractionOrder::flops)
      .def_ro("largest_intermediate", &ContractionOrder::largest_intermediate, "In elements.")
      .def_ro("optimal", &ContractionOrder::optimal, "Whether the search proved that no order has fewer flops.")
      .def("__repr__", [](const ContractionOrder& order) { return to_string(order); });
  define(core, "einsum",
         [](const std::string& subscripts, const Arrays& operands, ContractionPath path, Limit memory_limit,
            MaybeType accumulator, MaybeType result) {
           return einsum(subscripts, operands, {std::move(path), memory_limit, accumulator, result});
         });
  define(core, "einsum_path",
         [](const std::string& subscripts, const std::vector<Shape>& shapes, ContractionPath path, Limit memory_limit) {
           return einsum_path(subscripts, shapes, {std::move(path), memory_limit});
         });
  define(
      core, "ncon",
      [](const Arrays& tensors, const std::vector<Axes>& labels, std::vector<bool> conjugate, Axes order, Axes output,
         Limit memory_limit, MaybeType accumulator, MaybeType result) {
        return ncon(tensors, labels,
                    {std::move(conjugate), std::move(order), std::move(output), memory_limit, accumulator, result});
      },
      "tensors"_a, "labels"_a, nb::kw_only(), "conjugate"_a = nb::tuple(), "order"_a = nb::tuple(),
      "output"_a = nb::tuple(), "memory_limit"_a = nb::none(), "accumulator"_a = nb::none(), "result"_a = nb::none(),
      "Contracts a network in which each positive label appears twice and is summed. The result has the negative "
      "ones, as -1, -2, ...");
}

void bind_linalg(nb::module_ linalg) {
  define(linalg, "solve", solve, "x1"_a, "x2"_a, "The x with x1 @ x == x2, by LU with partial pivoting.");
  define(linalg, "inv", inv, "x"_a, "The inverse. That of a singular matrix has NaN or infinities.");
  define(linalg, "det", det, "x"_a, "The determinant. Its gradient is right at a singular matrix too.");
  define(linalg, "slogdet", slogdet);
  define(linalg, "cholesky", cholesky);
  define(linalg, "cho_solve", cho_solve, "factor"_a, "b"_a, "`solve`, given the lower Cholesky factor of its matrix.");
  define(linalg, "lu_factor", lu_factor, "x"_a, "(lu, permutation), such that l @ u is x[permutation].");
  define(linalg, "lu_solve", lu_solve, "factors"_a, "b"_a, "`solve`, given the `lu_factor` of its matrix.");
  define(
      linalg, "solve_triangular",
      [](const Operand& a, const Array& b, bool lower, Transposed transposed, bool unit_diagonal) {
        return solve_triangular(a, b, {lower, transposed, unit_diagonal});
      },
      "a"_a, "b"_a, nb::kw_only(), "lower"_a = false, "trans"_a = "N", "unit_diagonal"_a = false,
      "`solve` for a triangular matrix, its transpose ('T') or its conjugate transpose ('C').");
}

void bind_fft(nb::module_ module) {
  for (const auto& [name, f, doc] : {std::tuple("fft", &fft, "The discrete Fourier transform, of any length."),
                                     {"ifft", &ifft, "The inverse of `fft`."},
                                     {"rfft", &rfft, "Terms 0 to n // 2 of the `fft` of a real array."},
                                     {"irfft", &irfft, "The inverse of `rfft`: n real numbers."}}) {
    define(module, name, f, "x"_a, nb::kw_only(), "n"_a = nb::none(), "axis"_a = -1, "norm"_a = "backward", doc);
  }
  for (const auto& [name, f, doc] : {std::tuple("fftn", &fftn, "`fft` along several axes."),
                                     {"ifftn", &ifftn, "The inverse of `fftn`."},
                                     {"rfftn", &rfftn, "`fftn` of a real array, which halves the last axis listed."},
                                     {"irfftn", &irfftn, "The inverse of `rfftn`."}}) {
    define(module, name, f, "x"_a, nb::kw_only(), "s"_a = nb::none(), "axes"_a = nb::none(), "norm"_a = "backward",
           doc);
  }
  for (const auto& [name, f, doc] : {std::tuple("fftshift", &fftshift, "Moves frequency 0 to the middle."),
                                     {"ifftshift", &ifftshift, "The inverse of `fftshift`."}}) {
    define(module, name, f, "x"_a, nb::kw_only(), "axes"_a = nb::none(), doc);
  }
  define(module, "fftfreq", [](int64_t n, double spacing, DType dtype) { return fftfreq(n, spacing, dtype); });
  define(module, "rfftfreq", [](int64_t n, double spacing, DType dtype) { return rfftfreq(n, spacing, dtype); });
}

void bind_random(nb::module_ module) {
  define(module, "key", random::key, "seed"_a, "The key of an integer. Use each key once.");
  define(module, "split", random::split, "key"_a, "count"_a = 2, "Independent keys, one in each row.");
  define(module, "fold_in", random::fold_in, "key"_a, "data"_a, "The key for an integer, such as a step's number.");
  define(module, "bits", random::bits, "key"_a, "shape"_a = nb::tuple(), "dtype"_a = "uint32",
         "Every value of an unsigned type is equally likely.");
  define(module, "normal", random::normal, "key"_a, "shape"_a = nb::tuple(), "dtype"_a = "float64",
         "Mean 0 and variance 1.");
  define(module, "uniform", random::uniform, "key"_a, "shape"_a = nb::tuple(), "dtype"_a = "float64", "low"_a = 0,
         "high"_a = 1, "From `low` up to but without `high`.");
  define(module, "randint", random::randint, "key"_a, "shape"_a, "low"_a, "high"_a, "dtype"_a = "int64",
         "Integers from `low` up to but without `high`.");
  define(module, "bernoulli", random::bernoulli, "key"_a, "p"_a = 0.5, "shape"_a = nb::none(),
         "True with probability p.");
}

}  // namespace

void bind_numerics(nb::module_& core) {
  bind_products(core);
  bind_contractions(core);
  bind_linalg(core.def_submodule("linalg"));
  bind_fft(core.def_submodule("fft"));
  bind_random(core.def_submodule("random"));
}

}  // namespace cotan::python
