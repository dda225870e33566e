// sparse_jacobian and sparse_hessian on flat lists: trace, detect, colour and compile once, then check and run.
#include <cotan/sparse.h>

#include <cstring>

#include "array/by_signature.h"
#include "array/sparsity.h"
#include "array/tracing.h"
#include "base/lists.h"
#include "sparse/detect.h"
#include "sparse/evaluation.h"

namespace cotan::detail {

/// The value that an input had when a pattern came to rely on it.
struct Premise {
  std::size_t input;
  Tensor value;
};

/// All that follows from one trace of the function.
struct Derivative {
  std::shared_ptr<const Sparsity> sparsity;
  uint64_t fingerprint;
  std::vector<Premise> premises;
  ir::Graph graph;  ///< (inputs..., extras...) -> (outputs..., nonzeros)
  Arrays extras;    ///< The captures and the tables.
};

namespace {

void require_real(const Type& type, std::string_view what) {
  if (is_complex(type.dtype)) refuse("{} {} is complex: use its real and imaginary parts", what, to_string(type));
  if (!is_float(type.dtype)) refuse("{} {} is not a float", what, to_string(type));
}

/// What detection may know of an input. Ones stand in for a symbolic integer, to learn whether its value matters.
std::optional<Tensor> known_value(const Array& x) {
  const Type& type = type_of(x);
  if (!x.is_symbolic()) return is_integer(type.dtype) || type.dtype == boolean ? std::optional(tensor_of(x)) : none;
  if (!is_integer(type.dtype)) return none;
  return Tensor::of(Scalar::from_int(type.dtype, 1)).view(type.shape, Strides(type.rank(), 0));
}

uint64_t fingerprint_of(const sparse::Pattern& pattern) {
  const auto hash = [](const sparse::Indices& list) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(list.data()), std::span(list).size_bytes()});
  };
  return (hash(pattern.offsets) * 31 + hash(pattern.indices)) * 31 + pattern.columns;
}

Derivative derive(SparseCache::Order order, const FlatFunction& f, const Arrays& inputs, int variables) {
  for (const Array& x : std::span(inputs).first(variables)) require_real(type_of(x), "the variable");
  const Traced traced = trace_function(f, parameters_like(inputs));
  for (const Type& type : traced.output_types()) require_real(type, "the result");
  const bool symmetric = order == SparseCache::Order::hessian;
  const int first_row = symmetric ? 1 : 0;
  ir::Graph rows = traced.graph;
  rows.outputs = sublist(rows.outputs, first_row);

  const Arrays operands = joined(inputs, traced.captures);
  sparse::Detection found = sparse::detect(rows, variables, mapped(operands, known_value));
  std::vector<Premise> premises;
  for (const std::size_t i : filtered(range(0, operands.size()), found.relied_on)) {
    if (operands[i].is_symbolic()) {
      refuse(
          "the pattern depends on a symbolic {}, and is found before the program runs. Capture a concrete array "
          "instead, or call this outside the transform",
          describe(operands[i]));
    }
    premises.push_back({i, tensor_of(operands[i]).copy()});
  }

  sparse::Pattern pattern = symmetric ? sparse::symmetrised(found.pattern) : std::move(found.pattern);
  const sparse::Compression compression = symmetric ? sparse::compress_symmetric(pattern) : sparse::compress(pattern);
  sparse::Evaluation evaluation = sparse::evaluation_of(traced.graph, variables, first_row, compression);
  Arrays extras = traced.captures;
  for (const Tensor& table : evaluation.tables) extras.push_back(concrete(table));
  const uint64_t fingerprint = fingerprint_of(pattern);
  return {std::make_shared<const Sparsity>(Sparsity{std::move(pattern), compression.passes()}), fingerprint,
          std::move(premises), std::move(evaluation.graph), std::move(extras)};
}

void check(const Premise& premise, const Arrays& inputs, std::size_t variables) {
  const Tensor now = tensor_of(inputs[premise.input]).row_major();
  if (now.type.size() == 0 || std::memcmp(now.data, premise.value.data, now.type.bytes()) == 0) return;
  int64_t at = 0;
  while (now.at(at) == premise.value.at(at)) ++at;
  refuse(
      "the pattern was found for other values of the {} that is leaf {} of the arguments: element {} was {}, and is "
      "now {}. Make a new function for new indices",
      to_string(now.type), premise.input - variables, at, to_string(premise.value.at(at)), to_string(now.at(at)));
}

}  // namespace

Array objective(Array value, Where where) {
  const Call call("sparse_hessian", where);
  if (!is_float(value.dtype()) || value.ndim() != 0) {
    refuse("the function must return a float scalar, not {}", describe(value));
  }
  return value;
}

struct SparseCache::State {
  struct Entry {
    Derivative derivative;
    Executable executable;
    JitCache::Prototype prototype;
  };

  Order order;
  CompileOptions options;
  Where where;
  BySignature<Entry> entries;
};

SparseCache::SparseCache(Order order, CompileOptions options, Where where) : state_(std::make_shared<State>()) {
  state_->order = order;
  state_->options = std::move(options);
  state_->where = where;
}

SparseCache::Result SparseCache::call(std::string structure, const Arrays& variables, const Arrays& arguments,
                                      const FlatFunction& f,
                                      const std::function<JitCache::Prototype()>& prototype) const {
  const Call call(state_->order == Order::hessian ? "sparse_hessian" : "sparse_jacobian", state_->where);
  const Arrays inputs = joined(variables, arguments);
  const auto fresh = [&] {
    return located([&] { return derive(state_->order, f, inputs, static_cast<int>(variables.size())); });
  };
  const auto operands = [&](const Derivative& made) { return joined(inputs, made.extras); };
  const auto result = [](const Derivative& made, Arrays outputs, JitCache::Prototype tree) {
    SparseMatrix matrix;
    matrix.sparsity_ = made.sparsity;
    matrix.fingerprint_ = {made.fingerprint};
    matrix.values_ = outputs.back();
    outputs.pop_back();
    return Result{std::move(outputs), std::move(matrix), std::move(tree)};
  };
  if (is_tracing()) {
    const Derivative made = fresh();
    return result(made, call_graph(made.graph, operands(made)), prototype());
  }

  const State::Entry& entry = state_->entries.find_or_make(std::move(structure), arguments, [&] {
    Derivative made = fresh();
    const Program program([&](const Arrays& all) { return call_graph(made.graph, all); }, operands(made));
    return State::Entry{std::move(made), compile(program, state_->options), prototype()};
  });
  for (const Premise& premise : entry.derivative.premises) check(premise, inputs, variables.size());
  return result(entry.derivative, entry.executable(operands(entry.derivative)), entry.prototype);
}

}  // namespace cotan::detail
