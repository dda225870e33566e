// What every pass of the planner is given.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernel/module.h"
#include "plan/target.h"

namespace cotan::plan {

using namespace kernel;  // NOLINT(google-build-using-namespace): the loop IR is the planner's whole vocabulary.

/// Every choice that depends on a size or a pattern. The random-program test must see each go both ways.
enum class Choice : std::uint8_t {
  recompute_distant_values,
  recompute_shared_value,
  cut_large_expression,
  reshape_without_copy,
  concatenate_as_view,
  pad_as_view,
  unroll_reduction,
  reduce_in_one_block,
  unroll_contraction,
  compute_factor_in_packing,
  chunks_side_by_side,
  chunks_as_streams,
  finish_sum_after_scan,
  inline_shifted_value,
  carry_in_place,
  alternate_carry,
  unify_axes,
  keep_short_axis_rolled,
  keep_batch_rolled,
  end_stretch,
  keep_distant_apart,
  merge_statements,
  cut_large_kernel,
  unroll_short_axes,
  fuse_epilogue,
  admit_sum_to_tile,
  tile_group,
  tile_around_scan,
  tile_with_accumulator,
  shrink_buffer_to_tile,
  reorder_for_memory,
  overwrite_operand,
  peel_borders,
  collapse_axes,
  transpose_layout,
  lanes_along_sum,
  sum_in_one_vector,
  reduce_row_by_row,
  hoist_strided_loads,
  transpose_in_registers,
  block_transposition,
  interleave_vectors,
  stream_output,
  block_contraction_columns,
  block_contraction_depth,
  transpose_factor,
  spread_lanes,
  transpose_two_vectors,
  transpose_two_chunks,
  sweep_rows,
  sweep_side_by_side,
  look_ahead,
  spread_prefetches,
  pack_columns,
  pack_rows,
  pack_ahead_of_scan,
  pack_past_block,
  pack_columns_beyond_cache,
  gather_strided_sums,
  use_threads,
  cut_large_body,
  start_new_function,
  promote_carry,
  keep_in_registers,
  keep_in_scratch,
  // From here on they are a GPU's.
  split_sum_between_blocks,
  hold_weights,
  hold_weights_in_registers,
  keep_loop_on_device,
  fuse_small_launches,
  fuse_rows,
  stage_arguments,
  one_thread_for_each_point,
  keep_in_block,
  copy_carry_into_block,
  transpose_through_shared,
  several_points_for_each_thread,
  share_rows_of_scatter,
  lanes_in_threads,
  fold_by_shuffles,
  tile_product,
  use_matrix_unit,
  count,
};

constexpr Choice kFirstGpuChoice = Choice::split_sum_between_blocks;

/// For each choice, whether it was ever declined ([0]) and whether it was ever taken ([1]).
using Choices = std::array<std::array<bool, 2>, static_cast<std::size_t>(Choice::count)>;

class Offers;

struct Planner {
  Module& module;
  const Target& target;
  Choices& choices;
  /// Under Fast: a sum may go in any order, so long as every use of it sees one value.
  bool may_reorder_sums = false;
  /// Null unless products are offered to a library.
  Offers* offers = nullptr;

  /// Whether the buffer of `load` comes from beyond every cache: it is very large, or one of many that are given.
  bool is_in_memory(Expr load) const {
    const Buffer& buffer = module.buffer_of(load);
    if (buffer.is_temporary() || buffer.bytes() <= target.l1_bytes) return buffer.bytes() > target.streaming_bytes;
    std::int64_t given = 0;
    for (const Buffer& other : module.buffers) {
      given += other.is_temporary() ? 0 : other.bytes();
      if (given > target.streaming_bytes) return true;
    }
    return false;
  }
  /// Whether it comes from beyond the second-level cache.
  bool is_far(Expr load) const { return module.buffer_of(load).bytes() > target.l2_bytes || is_in_memory(load); }

  /// Records the outcome and returns it.
  bool choose(Choice choice, bool taken) const {
    choices[static_cast<std::size_t>(choice)][taken ? 1 : 0] = true;
    return taken;
  }
};

/// An axis this short can be unrolled, leaving the vector lanes to a longer one.
constexpr int64_t kShortAxis = 16;
/// The most elements that one value spreads over registers by unrolling.
constexpr int64_t kUnrolledElements = 64;
/// Along an axis this long, the ends, where a padded operand needs its guards, get loops of their own.
constexpr int64_t kWorthBorders = 64;
constexpr int64_t kCacheLine = 64;

inline int64_t ceil_divide(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t round_up(int64_t a, int64_t multiple) { return ceil_divide(a, multiple) * multiple; }

}  // namespace cotan::plan
