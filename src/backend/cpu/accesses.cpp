// Loads and stores: contiguous, reversed, guarded, or lane by lane with neighbours moved together.
#include <algorithm>
#include <numeric>
#include <optional>

#include "backend/cpu/function.h"
#include "base/check.h"

namespace cotan::cpu {
namespace {

/// The distance between the lanes of a vector offset, or nothing if that varies.
std::optional<int64_t> lane_stride(Expr offset) {
  const Expr lanes = offset->module->lanes(offset->width);
  const int64_t stride = coefficient_of(offset, lanes);
  return (offset - lanes * stride)->width == 1 ? std::optional(stride) : std::nullopt;
}

Expr without_constant(Expr offset) { return offset - offset->module->index(offset_of(offset)); }
std::pair<BufferId, int> neighbourhood_key(Expr access) {
  return {access->buffer(), without_constant(access->operands[0])->id};
}

bool may_leave_buffer(Expr load) {
  const kernel::Range inside = load->module->buffer_of(load).offsets();
  return !load->operands[0]->range.within(inside.low, inside.high);
}

/// The width at which to move a contiguous vector. A register buffer has room after its end for padding its last.
int moved_width(Expr access) {
  const kernel::Buffer& buffer = access->module->buffer_of(access);
  const bool is_last = offset_of(access->operands[0]) + access->width == element_count(buffer.shape);
  return buffer.storage == kernel::Storage::registers && is_last ? padded_width(access->width) : access->width;
}

/// The neighbours, cut into runs of consecutive elements no longer than `longest`.
std::vector<Exprs> runs_of(const std::map<int64_t, Expr>& neighbours, int longest) {
  std::vector<Exprs> runs;
  int64_t previous = 0;
  for (const auto& [offset, access] : neighbours) {
    if (runs.empty() || offset != previous + 1 || std::ssize(runs.back()) == longest) runs.emplace_back();
    runs.back().push_back(access);
    previous = offset;
  }
  return runs;
}

Register reversed(Writer& writer, const Register& vector) {
  std::vector<int> picks(vector.width);
  std::iota(picks.rbegin(), picks.rend(), 0);
  return writer.shuffle(vector, vector, picks);
}

}  // namespace

Function::Neighbourhoods Function::neighbourhoods_of(const Exprs& accesses) {
  Neighbourhoods all;
  for (const Expr access : accesses) all[neighbourhood_key(access)][offset_of(access->operands[0])] = access;
  return all;
}

/// `offset` is a scalar. Where there is a table of places, the constant in a buffer's first offset goes there too, so
/// that code for different slices of one array is the same.
std::string Function::address_of(BufferId id, Expr offset) {
  const kernel::Buffer& buffer = module_.buffers[id];
  if (!origins_.contains(id)) {
    const bool is_listed = places_ != nullptr && buffer.storage != kernel::Storage::registers;
    const int64_t first = is_listed ? offset_of(offset) : 0;
    origins_[id] = {first,
                    first == 0 ? base_of(id) : hoist(at_byte(base_of(id), place(first * size_of(buffer.dtype))))};
  }
  return write_address(writer_, buffer.dtype, from_origin(id, without_constant(offset)),
                       std::to_string(offset_of(offset) - origins_.at(id).offset));
}

/// The terms of `offset` are added from the outermost level in, so that each loop adds only its own.
std::string Function::from_origin(BufferId id, Expr offset) {
  if (is_constant(offset)) return origins_.at(id).address;
  const std::size_t level = level_of(offset);
  const auto known = levels_[level].addresses.find({id, offset->id});
  if (known != levels_[level].addresses.end()) return known->second;
  Expr outer = module_.index(0);
  for (const Expr term : offset->kind == kernel::Kind::linear ? offset->operands : Exprs()) {
    if (level_of(term) < level) outer = outer + term * coefficient_of(offset, term);
  }
  const std::size_t current = std::exchange(writer_.level, level);
  const std::string base = from_origin(id, outer);
  std::string address = write_address(writer_, module_.buffers[id].dtype, base, value_of(offset - outer).name);
  writer_.level = current;
  if (!offset->reads_memory) levels_[level].addresses[{id, offset->id}] = address;
  return address;
}

LaneAddress Function::lane_addresses(Expr access) {
  const Expr offset = access->operands[0];
  if (const std::optional<int64_t> stride = lane_stride(offset)) {
    const Expr first = offset - module_.lanes(offset->width) * *stride;
    return [=, this](int lane) { return address_of(access->buffer(), first + *stride * lane); };
  }
  Expr varying = offset->kind == kernel::Kind::linear ? module_.index(0) : offset;
  for (const Expr term : offset->kind == kernel::Kind::linear ? offset->operands : Exprs()) {
    if (term->width > 1) varying = varying + term * coefficient_of(offset, term);
  }
  // A common factor is cheaper on each lane's scalar than on a vector of i64.
  const bool is_scaled = varying->kind == kernel::Kind::linear && varying->operands.size() == 1;
  const Register indices = value_of(is_scaled ? varying->operands[0] : varying);
  const Register factor = literal(Scalar::from_int(i64, is_scaled ? varying->coefficients[0] : 1));
  const std::string base = address_of(access->buffer(), without_constant(offset) - varying);
  return [=, this](int lane) {
    const Register index = writer_.binary("mul", writer_.slice(indices, lane, 1), factor);
    return write_address(writer_, access->dtype, write_address(writer_, access->dtype, base, index.name),
                         std::to_string(offset_of(offset)));
  };
}

Register Function::compute_load(Expr load) {
  if (may_leave_buffer(load)) return compute_guarded_load(load);
  const Expr offset = load->operands[0];
  const int width = load->width;
  if (width == 1) return write_load(writer_, load->dtype, 1, address_of(load->buffer(), offset));
  const std::optional<int64_t> stride = lane_stride(offset);
  if (stride == 1)
    return writer_.slice(write_load(writer_, load->dtype, moved_width(load), lane_addresses(load)(0)), 0, width);
  if (stride == -1) return reversed(writer_, write_load(writer_, load->dtype, width, lane_addresses(load)(width - 1)));

  Neighbours neighbours = loads_.at(neighbourhood_key(load));
  std::erase_if(neighbours, [](const auto& entry) { return may_leave_buffer(entry.second); });
  const int longest = std::min(longest_run(writer_, load->dtype, width), kSegmentBytes / size_of(load->dtype));
  for (const Exprs& run : runs_of(neighbours, longest)) {
    if (!contains(run, load)) continue;
    const std::vector<Register> columns =
        stride == 2 && run.size() == 2
            ? write_pairs_load(writer_, load->dtype, width, lane_addresses(run[0])(0))
            : write_run_load(writer_, load->dtype, width, static_cast<int>(run.size()), lane_addresses(run[0]));
    for (std::size_t c = 0; c < run.size(); ++c) remember(run[c], columns[c]);
  }
  return value_of(load);
}

Register Function::compute_guarded_load(Expr load) {
  const kernel::Buffer& buffer = module_.buffer_of(load);
  if (buffer.bytes() == 0) return literal({load->dtype, 0}, load->width);
  const kernel::Range bounds = buffer.offsets();
  const Expr offset = load->operands[0];
  const Expr inside = apply(ir::Opcode::bit_and, apply(ir::Opcode::less_equal, module_.index(bounds.low), offset),
                            apply(ir::Opcode::less_equal, offset, module_.index(bounds.high)));
  const Register mask = value_of(inside, load->width);
  if (load->width > 1 && lane_stride(offset) == 1)
    return write_masked_load(writer_, load->dtype, lane_addresses(load)(0), mask);
  const Register safe = writer_.select(mask, value_of(offset, load->width), literal({i64, 0}, load->width));
  return write_run_load(writer_, load->dtype, load->width, 1, [&](int lane) {
    return write_address(writer_, load->dtype, base_of(load->buffer()), writer_.slice(safe, lane, 1).name);
  })[0];
}

void Function::write_stores(const Neighbours& targets, const std::unordered_map<Expr, Expr>& values, bool streams) {
  const auto column = [&](Expr target) { return value_of(values.at(target), target->width); };
  const auto values_of = [&](const Exprs& run) { return mapped(run, column); };
  const Expr first = targets.begin()->second;
  const int width = first->width;
  if (width == 1) {
    for (const auto& [offset, target] : targets)
      write_store(writer_, column(target), address_of(target->buffer(), target->operands[0]));
    return;
  }
  const std::optional<int64_t> stride = lane_stride(first->operands[0]);
  const std::vector<Exprs> whole = runs_of(targets, static_cast<int>(targets.size()));
  if (streams && module_.buffer_of(first).streams && whole.size() == 1 && stride == std::ssize(targets) &&
      can_stream(column(first))) {
    write_streaming_store(writer_, values_of(whole[0]), lane_addresses(first)(0));
    has_streamed_ = true;
  } else if (stride == 2 && whole.size() == 1 && targets.size() == 2) {
    write_pairs_store(writer_, values_of(whole[0]), lane_addresses(first)(0));
  } else if (stride == 1) {
    for (const auto& [offset, target] : targets) {
      const Register value = writer_.slice(column(target), 0, moved_width(target));
      write_store(writer_, value, lane_addresses(target)(0));
    }
  } else {
    for (const Exprs& run : runs_of(targets, longest_run(writer_, first->dtype, width))) {
      const LaneAddress address = lane_addresses(run[0]);
      if (std::ranges::any_of(run, [&](Expr target) { return values.at(target)->width > 1; })) {
        write_run_store(writer_, values_of(run), address);
        continue;
      }
      // Every lane gets the same row. Transposing splats to find it is a waste, on which LLVM 19 can crash.
      const Register row = writer_.concatenate(mapped(run, [&](Expr target) { return value_of(values.at(target)); }));
      for (int lane = 0; lane < width; ++lane) write_store(writer_, row, address(lane));
    }
  }
}

}  // namespace cotan::cpu
