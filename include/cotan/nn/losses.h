// Losses, with PyTorch's definitions. For f16 and bf16 they are computed and returned in f32.
#pragma once

#include <cotan/array.h>

namespace cotan::nn {

/// What becomes of the losses of the single examples or elements.
enum class Reduction : std::uint8_t { mean, sum, none };

struct CrossEntropyOptions {
  double label_smoothing = 0;          ///< The share of each target that is spread evenly over the classes.
  std::int64_t ignore_index = -100;    ///< An example with this label has no loss, and does not count in the mean.
  std::optional<Array> weight = none;  ///< Of each class. A mean over labels divides by the sum of their weights.
  Reduction reduction = Reduction::mean;
};

/// Of `logits` [..., classes] against integer labels [...], or probabilities [..., classes]. A label that is neither a
/// class nor ignored gives NaN.
Array cross_entropy(const Operand& logits, const Array& targets, const CrossEntropyOptions& options = {});

// The two arrays of these must have one shape, since a broadcast between them is nearly always a mistake.

Array binary_cross_entropy_with_logits(const Operand& logits, const Array& targets,
                                       Reduction reduction = Reduction::mean);
Array mse_loss(const Operand& predictions, const Array& targets, Reduction reduction = Reduction::mean);
Array l1_loss(const Operand& predictions, const Array& targets, Reduction reduction = Reduction::mean);
/// Half the squared error up to an error of `delta`, and linear beyond.
Array huber_loss(const Operand& predictions, const Array& targets, double delta = 1,
                 Reduction reduction = Reduction::mean);

/// Integer labels [...] as [..., classes], with 1 at each label and 0 elsewhere.
Array one_hot(const Operand& labels, std::int64_t classes, DType dtype = f32);

}  // namespace cotan::nn
