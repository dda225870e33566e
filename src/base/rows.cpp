#include "base/rows.h"

#include "base/check.h"

namespace cotan {
namespace {

struct Loop {
  int64_t extent = 1;
  std::array<int64_t, Row::kMaxTensors> step{};
  int64_t index = 0;

  bool continues(const Loop& inner) const {
    for (std::size_t k = 0; k < step.size(); ++k) {
      if (step[k] != inner.step[k] * inner.extent) return false;
    }
    return true;
  }
};

/// Innermost first. Axes that every tensor lays end to end share a loop.
std::vector<Loop> loops_over(std::span<const Tensor* const> tensors) {
  const Shape& shape = tensors.front()->type.shape;
  std::vector<Loop> loops;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    Loop loop{shape[axis]};
    for (std::size_t k = 0; k < tensors.size(); ++k) {
      loop.step[k] = tensors[k]->strides[axis] * size_of(tensors[k]->type.dtype);
    }
    if (!loops.empty() && loop.continues(loops.back())) {
      loops.back().extent *= loop.extent;
    } else {
      loops.push_back(loop);
    }
  }
  return loops;
}

/// Moves to the next row, as an odometer does. False after the last.
bool advance(Row& row, std::span<Loop> outer) {
  for (Loop& loop : outer) {
    const bool wraps = loop.index + 1 == loop.extent;
    const int64_t distance = wraps ? -loop.index : 1;
    loop.index += distance;
    for (std::size_t k = 0; k < row.first.size(); ++k) row.first[k] += distance * loop.step[k];
    if (!wraps) return true;
  }
  return false;
}

}  // namespace

void for_each_row(std::span<const Tensor* const> tensors, RowKernel kernel) {
  ensure(tensors.size() <= Row::kMaxTensors, "too many tensors for one row");
  if (tensors.front()->type.size() == 0) return;
  Row row;
  for (std::size_t k = 0; k < tensors.size(); ++k) row.first[k] = tensors[k]->data;
  std::vector<Loop> loops = loops_over(tensors);
  if (loops.empty()) return kernel(row);
  row.length = loops.front().extent;
  row.step = loops.front().step;
  do {
    kernel(row);
  } while (advance(row, std::span(loops).subspan(1)));
}

}  // namespace cotan
