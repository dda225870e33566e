// Reductions and contractions. Short ones unroll into plain expressions; long ones become statements.
#include <algorithm>
#include <array>

#include "kernel/half.h"
#include "ops/contract.h"
#include "ops/order.h"
#include "ops/reduce.h"
#include "plan/lowering.h"

namespace cotan::plan {
namespace {

/// The most instructions that unrolling one sum may produce.
constexpr int64_t kUnrolledTerms = 256;

/// One operand of a contraction: its index, and how many of the result's elements it alone spans.
struct Factor {
  Exprs index;
  int64_t free_elements = 1;
};

/// Takes the factor's free axes from `result`, starting at `next`.
Factor factor_of(const Shape& shape, const Axes& batch, const Axes& summed_axes, const Exprs& result, Expr summed,
                 std::size_t& next) {
  Factor factor{Exprs(shape.size())};
  for (std::size_t i = 0; i < batch.size(); ++i) factor.index[batch[i]] = result[i];
  const Shape extents = picked(shape, summed_axes);
  const Strides places = row_major_strides(extents);
  for (std::size_t i = 0; i < extents.size(); ++i)
    factor.index[summed_axes[i]] = modulo(quotient(summed, places[i]), extents[i]);
  for (std::size_t d = 0; d < shape.size(); ++d) {
    if (factor.index[d]) continue;
    factor.index[d] = result[next++];
    factor.free_elements *= shape[d];
  }
  return factor;
}

/// A register tile pays when both factors are reused many times, or the unrolled sums would be too many.
bool is_small_product(const Shape& result, int64_t depth, const Factor& lhs, const Factor& rhs) {
  if (depth == 1) return true;
  if (depth > ir::kShortSum || std::min(lhs.free_elements, rhs.free_elements) > kShortAxis) return false;
  int64_t terms = depth;
  for (const int64_t extent : result) terms *= extent <= kShortAxis ? extent : 1;
  return terms <= kUnrolledTerms;
}

/// Whether `value` does no more to what it loads than to pick, negate and convert, which packing can do on the way.
bool only_rearranges(Expr value) {
  constexpr int64_t kMostNodes = 64;
  const Cost cost = cost_of(value);
  return cost.loads <= 2 && cost.nodes <= kMostNodes && std::ranges::all_of(nodes_of(value), [](Expr e) {
           if (e->kind == Kind::load) return std::ranges::none_of(e->operands, [](Expr i) { return i->reads_memory; });
           return !e->reads_memory ||
                  (e->kind == Kind::apply &&
                   contains(std::array{Opcode::select, Opcode::negate, Opcode::convert}, e->opcode));
         });
}

/// Whether `factor` is a given matrix that comes from memory, with one short row for each term of the sum.
bool has_short_far_rows(const Planner& planner, Expr factor, Expr summed) {
  const Exprs loads = loads_of({&factor, 1});
  if (loads.size() != 1 || !planner.is_far(loads[0])) return false;
  const Buffer& buffer = planner.module.buffer_of(loads[0]);
  if (buffer.is_temporary()) return false;
  const int64_t row =
      std::abs(coefficient_of(flat_offset(planner.module, loads[0]->operands, buffer.strides()), summed));
  // The processor prefetches well only along several pages, and threads would share the row.
  const int64_t longest = planner.target.l1_bytes / 8 * planner.target.threads * planner.target.threads;
  return row > kUnrolledElements && row * size_of(factor->dtype) <= longest;
}

/// Whether the chunks of a contraction's sum are better off as an axis. `matrix` is null unless it multiplies a vector.
bool goes_by_chunks(const Planner& planner, int64_t results, Expr summed, Expr matrix) {
  constexpr int64_t kFewResults = 4;
  constexpr int64_t kManyChunks = 4;
  const int64_t chunks = extent_of(summed) / ir::kSumBlock;
  if (planner.target.gpu) {
    const bool leaves_blocks_idle = results <= 16 * planner.target.width();
    return planner.choose(Choice::split_sum_between_blocks, leaves_blocks_idle && chunks >= kManyChunks &&
                                                                results * chunks <= planner.target.streaming_bytes);
  }
  return planner.choose(Choice::chunks_side_by_side, results <= kFewResults && chunks >= kManyChunks) ||
         planner.choose(Choice::chunks_as_streams,
                        matrix && chunks >= 2 && has_short_far_rows(planner, matrix, summed));
}

bool is_widened_bf16(Expr e) {
  return e->dtype == f32 && e->kind == Kind::apply && e->opcode == Opcode::convert && e->operands[0]->dtype == bf16;
}

/// The factor's elements at 2 * pair and after it, where that is past the end 0.
Expr in_pairs(Expr factor, Expr summed, Expr pair) {
  Module& module = *factor->module;
  const auto at = [&](Expr index) { return substitute(factor->operands[0], {summed}, {index}); };
  const Expr last = module.index(extent_of(summed) - 1);
  const Expr second = pair * 2 + 1;
  const Expr first = at(pair * 2);
  const Expr is_inside = apply(Opcode::less_equal, second, last);
  return make_pair(first, select(is_inside, at(apply(Opcode::minimum, second, last)), module.constant({bf16, 0})));
}

}  // namespace

Expr Lowering::lower_reduce(const Node& node, const ir::Reduce& op) {
  const Id x = node.operands[0];
  const Id result = node.results[0];
  const DType dtype = graph_.types[result].dtype;
  const int64_t count = shape(x)[op.axes[0]];
  if (count == 0) return module_.constant(op.kind == ir::Reduction::sum ? Scalar{dtype, 0} : identity(op.kind, dtype));
  if (count <= ir::kShortSum && count * cost_of(values_[x]).total() > kUnrolledTerms) store(x);

  const Expr summed = module_.variable(count);
  Exprs index = index_of(result);
  index.insert(index.begin() + op.axes[0], summed);
  const Expr element = read(x, index);
  const auto unfinished = block_places_.find(result);
  if (unfinished == block_places_.end()) return reduce(op.kind, result, element, summed);

  Shape with_blocks = shape(result);
  with_blocks.push_back(ceil_divide(count, ir::kSumBlock));
  index = index_of(result);
  index.push_back(quotient(summed, ir::kSumBlock));
  const Expr target = indices_.read(unfinished->second, with_blocks, index);
  emit(Form::map, shape(result), summed, {.target = target, .value = element, .reduction = op.kind});
  return module_.constant({dtype, 0});  // Nothing reads it.
}

/// The reduction of `element`, which is written in the index of `result` and in `summed`.
Expr Lowering::reduce(ir::Reduction kind, Id result, Expr element, Expr summed) {
  const int64_t count = extent_of(summed);
  if (planner_.choose(Choice::unroll_reduction, count <= ir::kShortSum)) {
    Expr total = substitute(element, {summed}, {module_.index(0)});
    for (int64_t i = 1; i < count; ++i) {
      total = apply(ir::opcode_of(kind), total, substitute(element, {summed}, {module_.index(i)}));
    }
    return total;
  }
  if (planner_.choose(Choice::reduce_in_one_block, count <= ir::kSumBlock)) {
    emit(Form::map, shape(result), summed, {.target = place_for(result), .value = element, .reduction = kind});
    return places_[result];
  }
  const Expr block = module_.variable(ceil_divide(count, ir::kSumBlock));
  Shape with_blocks = shape(result);
  with_blocks.insert(with_blocks.begin(), extent_of(block));
  Exprs index = index_of(result);
  index.insert(index.begin(), block);
  const Expr partial = module_.load(module_.temporary(element->dtype, with_blocks), index);
  const Expr target = substitute(partial, {block}, {quotient(summed, ir::kSumBlock)});
  emit(Form::map, shape(result), summed, {.target = target, .value = element, .reduction = kind});
  return reduce(kind, result, partial, block);
}

Expr Lowering::lower_contract(const Node& node, const ir::Contract& op) {
  const Id result = node.results[0];
  const int64_t depth = element_count(picked(shape(node.operands[0]), op.lhs_summed));
  if (depth == 0) return module_.constant({op.result, 0});

  const Expr summed = module_.variable(depth);
  const Exprs index = index_of(result);
  std::size_t next = op.lhs_batch.size();
  const Factor lhs = factor_of(shape(node.operands[0]), op.lhs_batch, op.lhs_summed, index, summed, next);
  const Factor rhs = factor_of(shape(node.operands[1]), op.rhs_batch, op.rhs_summed, index, summed, next);
  const bool unrolls = planner_.choose(Choice::unroll_contraction, is_small_product(shape(result), depth, lhs, rhs));

  // A shared operand that is cheap gets a copy for this contraction alone, which tiling can then keep in the cache.
  const auto element = [&](Id id, const Factor& factor) {
    const Expr shared = values_[id];
    if (unrolls || !planner_.choose(Choice::compute_factor_in_packing, only_rearranges(shared))) store_unless_free(id);
    const Expr stored = convert(read(id, factor.index), op.accumulator);
    recombine_in_memory(module_, stored);
    if (!unrolls) values_[id] = shared;
    return stored;
  };
  const Expr a = element(node.operands[0], lhs);
  const Expr b = element(node.operands[1], rhs);
  if (unrolls) {
    Expr total = module_.constant(identity(ir::Reduction::sum, op.accumulator));
    for (int64_t i = 0; i < depth; ++i) {
      Rewriter at(std::array{summed}, std::array{module_.index(i)});
      total = multiply_add(at(a), at(b), total);
    }
    return convert(total, op.result);
  }
  const Expr place = op.result == op.accumulator ? place_for(result) : new_place({op.accumulator, shape(result)});
  const Expr vector_partner = !op.lhs_batch.empty()    ? Expr()
                              : lhs.free_elements == 1 ? b
                              : rhs.free_elements == 1 ? a
                                                       : Expr();
  if (goes_by_chunks(planner_, graph_.types[result].size(), summed, vector_partner)) {
    contract_by_chunks(shape(result), summed, {place, a, b});
  } else if (planner_.may_reorder_sums && planner_.target.bf16_dot && is_widened_bf16(a) && is_widened_bf16(b) &&
             std::min(lhs.free_elements, rhs.free_elements) > 1) {
    const Expr pair = module_.variable(ceil_divide(depth, 2));
    emit(Form::contraction, shape(result), pair, {place, in_pairs(a, summed, pair), in_pairs(b, summed, pair)});
  } else {
    emit(Form::contraction, shape(result), summed, {place, a, b});
  }
  return convert(place, op.result);
}

/// The chunks of the sum become an axis, and are added up in order afterwards. They can then take the lanes, or a
/// GPU's blocks, if there are too few results to fill them, or be read as separate streams.
void Lowering::contract_by_chunks(const Shape& result, Expr summed, const Write& write) {
  const int64_t whole = extent_of(summed) / ir::kSumBlock;
  const int64_t rest = extent_of(summed) % ir::kSumBlock;
  const Shape all = joined(result, Shape{whole + (rest > 0 ? 1 : 0)});
  const Expr chunks = new_place({write.target->dtype, all});
  const auto multiply = [&](int64_t first, int64_t count, int64_t length) {
    const Shape part = joined(result, Shape{count});
    Exprs index = indices_.of(part);
    index.back() = index.back() + first;
    const Expr link = module_.variable(length);
    Rewriter at(Exprs{summed}, Exprs{index.back() * ir::kSumBlock + link});
    emit(Form::contraction, part, link, {indices_.read(chunks, all, index), at(write.value), at(write.factor)});
  };
  multiply(0, whole, ir::kSumBlock);
  if (rest > 0) multiply(whole, 1, rest);
  emit(Form::map, result, {}, {write.target, module_.constant(identity(ir::Reduction::sum, chunks->dtype))});
  emit(Form::scatter, all, {}, {.target = write.target, .value = chunks, .reduction = ir::Reduction::sum});
}

}  // namespace cotan::plan
