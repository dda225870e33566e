// The graph, or loop body, that the random-program generator is adding to.
#pragma once

#include "support/random_data.h"
#include "support/random_program.h"

namespace cotan::test {

/// What all the scopes of one program share.
struct RandomStyle {
  Random random;
  RandomOptions options;
  Shape palette;  ///< The extents that new axes have, few enough for axes to match often.
  DType real;     ///< The type of most floats.
  bool extremes;
  bool complex;  ///< Whether some values are complex.
};

class RandomScope {
 public:
  /// No value has over `cap` elements. A body is given `outer`, from which it captures what it lacks.
  RandomScope(RandomStyle& style, int64_t cap, RandomScope* outer = nullptr)
      : style_(style), cap_(cap), outer_(outer) {}

  /// Draws `count` ops, and returns a graph of some of their results.
  ir::Graph program(int count);

 private:
  using Value = ir::Value;
  using Values = ir::Values;

  // Choices.
  int64_t between(int64_t low, int64_t high) { return random_integer(style_.random, low, high); }
  bool one_in(int n) { return test::one_in(style_.random, n); }
  template <class T>
  T one_of(const std::vector<T>& list) {
    return test::one_of(style_.random, list);
  }
  int any_axis(Value x) { return static_cast<int>(between(0, x.rank() - 1)); }
  Axes some_axes(int rank);
  DType single() const { return style_.options.singles ? f32 : f64; }
  DType any_dtype();
  DType integer_dtype();
  /// Of at most `room` elements.
  Shape any_shape(int64_t room, int max_rank);
  /// How many times a value of this shape fits in the cap.
  int64_t room_beside(const Shape& shape) const;

  // Operands, which are values already made wherever one will do.
  Value any_value();
  Value any_array();
  Value any_number();
  Value any_float();
  Value value_of(const Type& type);
  Value fresh(const Type& type);
  Value index_of(const Shape& shape, int64_t extent);
  Value use(Value value);
  Value keep(Value value);
  Values loose_ends(std::size_t most);

  // Ops.
  void draw();
  Value draw_arithmetic();
  Value draw_float_function();
  Value draw_math();
  Value draw_complex();
  Value complex_arithmetic(Value z);
  Value draw_bits();
  Value draw_choice();
  Value draw_cast();
  Value draw_broadcast();
  Value draw_reshape();
  Value draw_transpose();
  Value draw_slice();
  Value draw_pad();
  Value draw_concatenate();
  Value draw_reduce();
  Value draw_contract();
  Value draw_gather_or_scatter();
  Value draw_dynamic_slice();
  Value dynamic_access(Value x, bool update);

  // Ops with regions.
  bool may_nest() const { return outer_ == nullptr || outer_->outer_ == nullptr; }
  Value draw_scan();
  Value draw_while();
  Value draw_cond();
  Value draw_checkpoint();
  /// Gives this scope, a region, its own inputs, and draws a few ops on them.
  Values begin_region(const ir::Types& inputs);
  /// The region that gives `outputs` and takes what it captured, then its own inputs.
  ir::Graph finish_region(const Values& outputs) const;
  Value next_carry(Value carry);
  /// Keeps all but the first, which is returned.
  Value first_of(const Values& results);

  RandomStyle& style_;
  int64_t cap_;
  RandomScope* outer_;
  ir::Builder builder_;
  Values pool_;
  Values unused_;
  Values captured_;  ///< Values of the outer scope: the loop's constants.
};

}  // namespace cotan::test
