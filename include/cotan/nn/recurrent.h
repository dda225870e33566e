// Recurrent layers, for any cell. The hidden state is split into heads that never mix, so the recurrent matrix is
// block-diagonal.
#pragma once

#include <cotan/nn/scope.h>

namespace cotan::nn {

/// What a cell is given at one step, gate by gate. With f16 or bf16 storage these are f32.
struct Gates {
  Arrays input;      ///< The projected input: [batch, heads, head size].
  Arrays recurrent;  ///< The last h times the recurrent weight, of the same shape.
  Arrays bias;       ///< [heads, head size]

  /// The sum of the three.
  Array sum(int gate, Where where = Where::current()) const;
};

/// One step of a recurrence.
struct Cell {
  int states = 0;  ///< How many it carries, which must be given. The first is h, which is the output and feeds the
                   ///< recurrent product.
  int gates = 1;
  std::optional<int> recurrent_gates = none, bias_gates = none;  ///< If there are not `gates` of them.
  /// The next states from the last. Each is [batch, heads, head size].
  std::function<Arrays(const Arrays& states, const Gates& gates)> step = {};
};

// docs/nn.md gives their equations and the order of their gates.

Cell elman_cell();  ///< Carries h.
Cell lstm_cell();   ///< Carries h and c.
Cell gru_cell();    ///< Carries h.
Cell slstm_cell();  ///< Carries h, c, the normaliser n and the stabiliser m.

struct RecurrenceOptions {
  Arrays initial = {};  ///< Each state before the first step: [batch, heads, head size]. By default zeros.
  /// The integer number of steps of each row: [batch]. Beyond it a row's outputs are 0, and its states do not change.
  std::optional<Array> lengths = none;
  bool reverse = false;  ///< Runs from each row's last step to its first.
  /// Bounds each element of the gradient that reaches h through the recurrent product, at every step.
  std::optional<double> gradient_clip = none;
};

struct Recurrence {
  Arrays states;  ///< Each state after each step: [batch, time, heads, head size]. The first is the output.
  Arrays last;    ///< Each state at the end: [batch, heads, head size]. For f16 and bf16, the f32 that was carried.
};
COTAN_TREE(Recurrence, states, last)

/// Scans `cell` over inputs that are already projected, [batch, time, gates, heads, head size]. `weight` is
/// [heads, head size, recurrent gates, head size], of which h meets the second axis. `bias` is
/// [bias gates, heads, head size].
Recurrence recurrence(const Cell& cell, const Operand& inputs, const Array& weight, const Array& bias,
                      const RecurrenceOptions& options = {});

struct RecurrentInputs {
  Arrays initial = {};                  ///< Each state: [layers * directions, batch, features]. By default zeros.
  std::optional<Array> lengths = none;  ///< As for `recurrence`.
};

struct RecurrentResult {
  Array output;  ///< [batch, time, directions * features]
  Arrays last;   ///< Like `initial`.
};
COTAN_TREE(RecurrentResult, output, last)

/// Projects [batch, time, inputs] and runs `recurrence`. Layer 0 has "weight_ih_l0" [inputs, gates * features], and
/// "weight_hh_l0" and "bias_l0" as `recurrence` takes them. The backward direction's names end in "_reverse".
struct Recurrent {
  Cell cell;
  std::int64_t features = 0;  ///< Of all the heads together.
  std::int64_t heads = 1;
  int layers = 1;
  bool bidirectional = false;
  double dropout = 0;  ///< Between layers, in training.
  std::optional<double> gradient_clip = none;
  /// `recurrent_init` makes one head at a time, as [head size, recurrent gates * head size].
  Initializer weight_init = {}, recurrent_init = {}, bias_init = {};

  Array operator()(const Scope& scope, const Operand& x) const { return run(scope, x).output; }
  RecurrentResult run(const Scope& scope, const Operand& x, const RecurrentInputs& inputs = {}) const;
};

}  // namespace cotan::nn
