// The owner of one program's expressions and buffers.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/tensor.h"
#include "kernel/expr.h"

namespace cotan::kernel {

enum class Storage : std::uint8_t {
  input,
  output,
  constant,
  temporary,  ///< Not yet placed; it becomes one of the three below, unless nothing uses it.
  registers,
  scratch,  ///< Private to a thread of a CPU, or a block of a GPU.
  arena,
};

struct Buffer {
  Storage storage = Storage::temporary;
  DType dtype = f32;
  Shape shape;
  /// For each dimension, the axis of which it holds only the current tile, or null. Empty if there is none.
  Exprs window;
  /// The dimension that is laid out innermost, the rest being row-major. Unset while the choice is open.
  std::optional<int> innermost;
  Strides given_strides;  ///< An input's or an output's.
  Tensor data;            ///< A constant's.
  bool streams = false;   ///< An output too large for the cache, which the program never reads.
  /// An input's or output's place among the call's buffers; a byte offset in the scratch or the arena.
  int64_t position = 0;

  int64_t bytes() const { return element_count(shape) * size_of(dtype); }
  bool is_temporary() const { return storage >= Storage::temporary; }
  bool has_layout() const { return !is_temporary() || innermost || shape.size() < 2; }
  Strides strides() const;
  /// The offsets, in elements, of the first and the last element in memory.
  Range offsets() const;
};

/// A scalar function that is kept out of line.
struct Fallback {
  std::string name;
  Expr parameter;
  Expr body;
};

class Module {
 public:
  Module() = default;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  Expr constant(Scalar value);
  Expr index(int64_t value) { return constant({i64, static_cast<uint64_t>(value)}); }
  /// A new variable that takes the values 0 to `extent` - 1.
  Expr variable(int64_t extent);
  /// A new variable that takes any value of its type.
  Expr parameter(DType dtype);
  Expr lanes(int64_t width);
  Expr load(BufferId id, Exprs index);
  Expr rarely(int64_t fallback, Exprs operands);
  /// The one node with these contents, as they are.
  Expr intern(ExprNode node);

  BufferId add(Buffer buffer);
  BufferId temporary(DType dtype, Shape shape) { return add({.dtype = dtype, .shape = std::move(shape)}); }
  /// A place that stands for the world outside the program.
  Expr effects();
  Buffer& buffer_of(Expr load) { return buffers[load->buffer()]; }

  std::deque<Buffer> buffers;
  std::vector<Fallback> fallbacks;
  /// What the program asks of the process that runs it. Each takes the addresses of some buffers.
  std::vector<std::function<void(void* const*)>> host_calls;

 private:
  struct SameContents {
    std::size_t operator()(const ExprNode* node) const;
    bool operator()(const ExprNode* a, const ExprNode* b) const;
  };

  std::deque<ExprNode> nodes_;
  std::unordered_set<const ExprNode*, SameContents, SameContents> interned_;
  int64_t variables_ = 0;
  Expr effects_;
};

}  // namespace cotan::kernel
