// Each branch has slots of its own among the known results, which the others fill with zeros. A residual that is an
// argument needs no slot, so a loop can still see that it never changes.
#include "control/cond_residuals.h"

#include "base/lists.h"
#include "control/regions.h"

namespace cotan::ir {
namespace {

class Residuals {
 public:
  Residuals(std::vector<Split> branches, Types known)
      : branches_(std::move(branches)), known_(std::move(known)), forwarded_(known_.size()) {
    for (const Split& parts : branches_) {
      positions_.push_back(mapped(range(0, parts.residuals), [&](int r) { return place(parts, r); }));
    }
  }

  const Types& slots() const { return slots_; }
  /// By known argument, whether it is a residual.
  const Mask& forwarded() const { return forwarded_; }

  /// (known arguments...) -> (known results..., slots...)
  GraphPtr known_side(int branch) const {
    return make_region(known_, [&](Builder& builder, const Values& arguments) {
      const Values outputs = builder.inline_graph(branches_[branch].known, arguments);
      const std::size_t results = outputs.size() - positions_[branch].size();
      Values all = joined(arguments, mapped(slots_, [&](const Type& type) { return zeros(builder, type); }));
      for (const int r : range(0, positions_[branch].size())) all[positions_[branch][r]] = outputs[results + r];
      return joined(sublist(outputs, 0, results), sublist(all, known_.size()));
    });
  }

  /// (known arguments..., slots..., unknown arguments...) -> (unknown results...)
  GraphPtr unknown_side(int branch, const Types& unknown) const {
    return make_region(joined(known_, slots_, unknown), [&](Builder& builder, const Values& inputs) {
      return builder.inline_graph(branches_[branch].unknown, joined(picked(inputs, positions_[branch]),
                                                                    sublist(inputs, inputs.size() - unknown.size())));
    });
  }

 private:
  int place(const Split& parts, int residual) {
    if (const std::optional<int> argument = parts.forwarded(residual)) {
      forwarded_[*argument] = true;
      return *argument;
    }
    slots_.push_back(parts.residual_type(residual));
    return static_cast<int>(known_.size() + slots_.size() - 1);
  }

  std::vector<Split> branches_;
  Types known_;
  Mask forwarded_;
  Types slots_;
  std::vector<std::vector<int>> positions_;  ///< By branch and residual, in (known arguments..., slots...).
};

int64_t total_bytes(const Types& types) {
  int64_t total = 0;
  for (const Type& type : types) total += type.bytes();
  return total;
}

}  // namespace

std::optional<Stages> separate_with_residuals(const Cond& op, std::span<const Staged> operands,
                                              const Mask& unknown_results, const Mask& transient) {
  const Mask unknown = unknown_mask(operands.subspan(1));
  const Values known = filtered(values_of(operands.subspan(1)), unknown, false);
  const Mask costly = filtered(transient, unknown, false);
  const auto stacked_bytes = [&](const Mask& kept) {
    return total_bytes(filtered(filtered(types_of(known), costly), filtered(kept, costly)));
  };
  Mask read(unknown.size());
  for (const GraphPtr& branch : op.branches)
    read = either(read, needed_inputs(without_effects(*branch), unknown_results));
  const int64_t to_run_again = stacked_bytes(filtered(read, unknown, false));
  if (to_run_again == 0) return std::nullopt;

  const Mask free = mapped(transient, [](bool changes) { return !changes; });
  const auto divide = [&](const GraphPtr& branch) {
    return split(separate_loops(*branch, unknown, transient), unknown, unknown_results, free);
  };
  const Residuals residuals(mapped(op.branches, divide), types_of(known));
  if (total_bytes(residuals.slots()) + stacked_bytes(residuals.forwarded()) >= to_run_again) return std::nullopt;

  const Value index = operands[0].value;
  const std::vector<int> all = range(0, op.branches.size());
  const Values first = cond(index, mapped(all, [&](int b) { return residuals.known_side(b); }), known);
  const Values late = filtered(values_of(operands.subspan(1)), unknown);
  const Values second = cond(index, mapped(all, [&](int b) { return residuals.unknown_side(b, types_of(late)); }),
                             joined(known, sublist(first, first.size() - residuals.slots().size()), late));
  auto next_known = first.begin();
  auto next_unknown = second.begin();
  return mapped(unknown_results,
                [&](bool is_late) { return Staged{is_late ? *next_unknown++ : *next_known++, is_late}; });
}

}  // namespace cotan::ir
