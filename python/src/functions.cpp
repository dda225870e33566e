// Making, rearranging, indexing, reducing and sorting arrays.
#include "binding.h"

namespace cotan::python {
namespace {

using std::int64_t;
using Widths = std::vector<std::pair<int64_t, int64_t>>;

void bind_creation(nb::module_& core, nb::module_& functions) {
  define(core, "astype", astype);
  define(core, "clip", clip, "x"_a, "min"_a.none(), "max"_a.none());
  define(core, "copy", static_cast<Array (*)(const Operand&)>(copy));
  define(core, "full", full);
  define(core, "arange", [](const Operand& start, const Array& stop, const Array& step, std::optional<DType> dtype) {
    return arange(start, stop, step, dtype);
  });
  define(core, "linspace", [](double start, double stop, int64_t count) { return linspace(start, stop, count); });
  define(core, "eye",
         [](int64_t rows, int64_t columns, int64_t k, DType dtype) { return eye(rows, columns, k, dtype); });
  define(core, "to_device",
         [](const Arrays& arrays, const std::string& backend) { return to_device(arrays, backend); });
  define(core, "wait_for", [](const Arrays& arrays) { wait_for(arrays); });
  define(core, "reinterpret", [](const Array& bytes, DType dtype, Shape shape) {
    const auto owner = std::make_shared<Array>(copy(bytes));
    if (size_of(dtype) * broadcast_to(0, shape).size() != bytes.size()) {
      throw Error("the bytes do not make an array of " + to_string(ArrayType{dtype, shape}));
    }
    return view(dtype, address_of(*owner), std::move(shape), {.owner = owner});
  });
  define(core, "as_uint16", [](const Array& x) {
    return view(u16, address_of(x), x.shape(), {.strides = x.strides(), .owner = std::make_shared<Array>(x)});
  });
  define(core, "bytes_of", [](const Array& x) {
    const auto owner = std::make_shared<Array>(copy(x));
    return view(u8, address_of(*owner), {x.size() * size_of(x.dtype())}, {.owner = owner});
  });
  define(functions, "tril", tril, "x"_a, nb::kw_only(), "k"_a = 0, "With zeros above diagonal k of the last two axes.");
  define(functions, "triu", triu, "x"_a, nb::kw_only(), "k"_a = 0, "With zeros below diagonal k of the last two axes.");
  define(functions, "diag", diag, "x"_a, nb::kw_only(), "k"_a = 0,
         "The matrix with the vector x on diagonal k, or diagonal k of the matrix x.");
  define(functions, "diagonal", diagonal, "x"_a, "offset"_a = 0, "axis1"_a = 0, "axis2"_a = 1,
         "A diagonal of two axes, which a new last axis replaces.");
}

Array expand(const Operand& x, const AxisList& axes) {
  try {
    return expand_dims(x, axes);
  } catch (const Error& error) {
    throw IndexingError(error.what());
  }
}

Array padded(const Operand& x, const Widths& widths, const Array& value) {
  std::vector<Padding> paddings;
  for (const auto& [before, after] : widths) paddings.push_back({before, after});
  return pad(x, paddings, value);
}

void bind_manipulation(nb::module_& core, nb::module_& functions) {
  define(core, "reshape", reshape);
  define(core, "concatenate", [](const Arrays& parts, int axis) { return concatenate(parts, axis); });
  define(core, "pad", padded);
  define(core, "repeat", repeat);
  define(core, "roll", roll);
  define(functions, "broadcast_to", broadcast_to, "x"_a, "shape"_a,
         "x, repeated along axes that are new or of extent 1.");
  define(functions, "expand_dims", expand, "x"_a, "axis"_a = 0, "With new axes of extent 1, at these positions.");
  define(functions, "flip", flip, "x"_a, nb::kw_only(), "axis"_a = nb::none(), "Reversed along some axes, or all.");
  define(functions, "permute_dims", transpose, "x"_a, "axes"_a, "Axis i of the result is axis axes[i] of x.");
  define(functions, "ravel", ravel, "x"_a, "The elements as one vector, in row-major order.");
  define(functions, "squeeze", squeeze, "x"_a, "axis"_a.none(), "Without these axes, whose extent is 1.");
  define(functions, "swapaxes", swapaxes, "x"_a, "axis1"_a, "axis2"_a, "With two axes exchanged.");
  define(functions, "tile", tile, "x"_a, "repetitions"_a, "Copies of the whole of x along each of the last axes.");
  define(
      functions, "stack", [](const Arrays& parts, int axis) { return stack(parts, axis); }, "arrays"_a, nb::kw_only(),
      "axis"_a = 0, "Joins arrays along a new axis.");
  define(core, "unstack", unstack);
  define(
      functions, "split", [](const Operand& x, int64_t sections, int axis) { return split(x, sections, axis); }, "x"_a,
      "sections"_a, nb::kw_only(), "axis"_a = 0, "Cuts x into equal parts.");
  define(
      functions, "split",
      [](const Operand& x, const std::vector<int64_t>& positions, int axis) { return split(x, positions, axis); },
      "x"_a, "positions"_a, nb::kw_only(), "axis"_a = 0, "Cuts x before each position.");
}

void bind_indexing(nb::module_& functions) {
  define(functions, "take", take, "x"_a, "indices"_a, nb::kw_only(), "axis"_a = nb::none(),
         "The slices at `indices`. A negative index counts from the end, and one out of range clamps.");
  define(functions, "take_along_axis", take_along_axis, "x"_a, "indices"_a, nb::kw_only(), "axis"_a = -1,
         "result[i, j] = x[i, indices[i, j]] for the last axis.");
  define(functions, "scatter_add", scatter_add, "x"_a, "indices"_a, "updates"_a, nb::kw_only(), "axis"_a = 0,
         "x with `updates` added at `indices`, in order. Repeated indices accumulate.");
  define(functions, "dynamic_slice", dynamic_slice, "x"_a, "starts"_a, "shape"_a,
         "The block that begins at `starts`, which may be symbolic, and clamp to keep it inside x.");
  define(functions, "dynamic_update_slice", dynamic_update_slice, "x"_a, "update"_a, "starts"_a,
         "x with the block that begins at `starts` replaced.");
}

void bind_reductions(nb::module_& core, nb::module_& functions) {
  struct Reduction {
    const char* name;
    Array (*f)(const Operand&, const AxisList&, KeepDims);
    const char* doc;
  };
  const std::initializer_list<Reduction> reductions{
      {"all", all, "Whether every element is nonzero."},
      {"any", any, "Whether some element is nonzero."},
      {"logsumexp", logsumexp, "log(sum(exp(x))), without overflow."},
      {"max", max, "The largest element. NaN wins, and ties share the derivative."},
      {"mean", mean, "The arithmetic mean."},
      {"min", min, "The smallest element. NaN wins, and ties share the derivative."}};
  for (const auto& [name, f, doc] : reductions) {
    define(functions, name, f, "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, doc);
  }
  for (const auto& [name, f] : {std::pair("sum", &sum), {"prod", &prod}, {"norm", &norm}}) {
    define(core, name, f, "x"_a, "axis"_a.none(), "keepdims"_a);
  }
  for (const auto& [name, f, doc] : {std::tuple("argmax", &argmax, "The position of the first largest element or NaN."),
                                     {"argmin", &argmin, "The position of the first smallest element or NaN."}}) {
    define(functions, name, f, "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, doc);
  }
  for (const auto& [name, f, doc] :
       {std::tuple("var", &var, "The sum of squared distances from the mean, over the count less `correction`."),
        {"std", &stddev, "The square root of `var`."}}) {
    define(functions, name, f, "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false, "correction"_a = 0.0,
           doc);
  }
  for (const auto& [name, f, doc] : {std::tuple("softmax", &softmax, "exp(x) / sum(exp(x)), without overflow."),
                                     {"log_softmax", &log_softmax, "The logarithm of `softmax`."}}) {
    define(functions, name, f, "x"_a, "axis"_a.none() = -1, doc);
  }
  for (const auto& [name, f] :
       {std::pair("cumsum", &cumsum), {"cumprod", &cumprod}, {"cummax", &cummax}, {"cummin", &cummin}}) {
    define(core, name, f);
  }
}

void bind_sorting(nb::module_& core, nb::module_& functions) {
  using Sort = Array (*)(const Operand&, std::optional<int>, SortOrder);
  const std::initializer_list<std::tuple<const char*, Sort, const char*>> sorts{
      {"sort", sort, "In order. It is always stable, -0 ties with +0, and NaN goes last."},
      {"argsort", argsort, "The position that each element of `sort` comes from."}};
  for (const auto& [name, f, doc] : sorts) {
    define(
        functions, name,
        [f = f](const Operand& x, int axis, SortOrder order, bool /*stable*/) { return f(x, axis, order); }, "x"_a,
        nb::kw_only(), "axis"_a = -1, "descending"_a = false, "stable"_a = true, doc);
  }
  define(functions, "top_k", top_k, "x"_a, "k"_a, nb::kw_only(), "axis"_a = -1,
         "The k largest elements, from the largest down, and their positions.");
  define(core, "searchsorted", searchsorted);
}

}  // namespace

void bind_functions(nb::module_& core, nb::module_& functions) {
  bind_creation(core, functions);
  bind_manipulation(core, functions);
  bind_indexing(functions);
  bind_reductions(core, functions);
  bind_sorting(core, functions);
}

}  // namespace cotan::python
