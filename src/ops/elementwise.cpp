// Turns the one-element rules of ops/opcodes.h into an op on tensors.
#include "ops/elementwise.h"

#include "base/complex.h"
#include "base/rows.h"
#include "ops/opcodes.h"
#include "ops/support.h"

namespace cotan::ir {
namespace {

bool is_cast(Opcode opcode) { return opcode == Opcode::convert || opcode == Opcode::bitcast; }

bool is_comparison(Opcode opcode) {
  return opcode == Opcode::equal || opcode == Opcode::not_equal || opcode == Opcode::less ||
         opcode == Opcode::less_equal;
}

/// Whether it acts on the two parts of a complex number alike. The other opcodes are in ops/complex.h.
bool is_partwise(Opcode opcode) {
  return opcode == Opcode::add || opcode == Opcode::subtract || opcode == Opcode::negate || opcode == Opcode::select;
}

/// The loop that applies `function` along a row. Tensor 0 is the result, and the operands follow.
template <auto function, class Result, class... Operands>
RowKernel loop_of(Result (* /*signature*/)(Operands...)) {
  return [](Row row) {
    [&]<std::size_t... K>(std::index_sequence<K...>) {
      for (int64_t i = 0; i < row.length; ++i) {
        store(row.address(0, i), function(load<Operands>(row.address(K + 1, i))...));
      }
    }(std::index_sequence_for<Operands...>{});
  };
}

template <class Rule, class... T>
RowKernel kernel_of() {
  if constexpr (requires { +Rule::template evaluate<T...>; }) {
    constexpr auto function = +Rule::template evaluate<T...>;
    return loop_of<function>(function);
  } else {
    return nullptr;
  }
}

/// Null if the opcode does not take these types. `operand` is the type of the last operand.
RowKernel find_kernel(Opcode opcode, DType operand, DType target) {
  if (is_partwise(opcode)) operand = part_type(operand);
  if (is_complex(operand) || (is_cast(opcode) && is_complex(target))) return nullptr;
  return opcodes::visit(opcode, [&]<class Rule>(Rule) {
    return dispatch(operand, [&]<class T>(T) {
      if constexpr (std::same_as<Rule, opcodes::Convert> || std::same_as<Rule, opcodes::Bitcast>) {
        return dispatch(target, []<class To>(To) { return kernel_of<Rule, To, T>(); });
      } else {
        return kernel_of<Rule, T>();
      }
    });
  });
}

DType result_dtype(const Elementwise& op, DType operand) {
  if (is_cast(op.opcode)) return op.target;
  return is_comparison(op.opcode) ? boolean : operand;
}

void run_kernel(RowKernel kernel, const Tensor& result, std::span<const Tensor> operands) {
  std::array<const Tensor*, Row::kMaxTensors> tensors{&result};
  for (std::size_t k = 0; k < operands.size(); ++k) tensors[k + 1] = &operands[k];
  for_each_row(std::span(tensors).first(operands.size() + 1), kernel);
}

}  // namespace

std::string_view name_of(Opcode opcode) {
  return opcodes::visit(opcode, []<class Rule>(Rule) { return Rule::name; });
}

bool Elementwise::equals(const Op& other) const {
  const auto* that = other.as<Elementwise>();
  return that != nullptr && that->opcode == opcode && (!is_cast(opcode) || that->target == target);
}

Types Elementwise::infer(std::span<const Type> operands) const {
  require_count(*this, operands, opcodes::visit(opcode, []<class Rule>(Rule) { return Rule::arity; }));
  const Type& last = operands.back();
  if (opcode == Opcode::select) require_condition(*this, operands[0], last);
  require_same_types(*this, operands.subspan(opcode == Opcode::select ? 1 : 0));
  if (find_kernel(opcode, last.dtype, target) == nullptr) {
    if (is_cast(opcode)) fail("{}: cannot turn {} into {}", name(), to_string(last), name_of(target));
    fail("{}: is not defined for {}", name(), to_string(last));
  }
  return {{result_dtype(*this, last.dtype), last.shape}};
}

Tensors Elementwise::evaluate(std::span<const Tensor> operands) const {
  const Type& last = operands.back().type;
  Tensors results(1);
  results[0] = Tensor::allocate({result_dtype(*this, last.dtype), last.shape});
  const RowKernel kernel = find_kernel(opcode, last.dtype, target);
  if (!is_complex(last.dtype)) {
    run_kernel(kernel, results[0], operands);
    return results;
  }
  for (const Part part : {Part::real, Part::imag}) {
    const auto own = [&](const Tensor& x) { return is_complex(x.type.dtype) ? part_of(x, part) : x; };
    run_kernel(kernel, own(results[0]), mapped(operands, own));
  }
  return results;
}

Tangents Elementwise::jvp(Primals& p, std::span<const Tangent> tangents) const {
  return {opcodes::visit(opcode, [&]<class Rule>(Rule) {
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return Rule::jvp(p, tangents[K]...);
    }(std::make_index_sequence<Rule::arity>{});
  })};
}

void Elementwise::transpose(Transposition& t) const {
  opcodes::visit(opcode, [&]<class Rule>(Rule) { Rule::transpose(t); });
}

Batches Elementwise::batch(std::span<const Batch> operands, int64_t size) const {
  return {{apply(with_batch_axis(operands, size)), true}};
}

Scalar evaluate(Opcode opcode, DType result, std::span<const Scalar> operands) {
  const Elementwise op(opcode, result);
  op.infer(mapped(operands, [](Scalar operand) { return Type{operand.dtype, {}}; }));
  return op.evaluate(mapped(operands, Tensor::of)).front().at(0);
}

}  // namespace cotan::ir
