#include <cotan/creation.h>
#include <cotan/indexing.h>
#include <cotan/manipulation.h>
#include <cotan/nn/losses.h>
#include <cotan/reduction.h>

#include <limits>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace {

Array reduced(const Array& losses, Reduction reduction) {
  if (reduction == Reduction::none) return losses;
  return reduction == Reduction::sum ? sum(losses) : mean(losses);
}

/// Bools [..., classes]. Picking by a mask, unlike a gather, fuses with the softmax and with its gradient.
Array is_label(const Array& labels, std::int64_t classes) {
  if (!is_integer(labels.dtype())) refuse("labels must be integers, not {}", describe(labels));
  const DType wide_enough = size_of(labels.dtype()) == 8 || classes > std::numeric_limits<int>::max() ? i64 : i32;
  const Array column = expand_dims(astype(labels, wide_enough), -1);
  return column == arange(classes, wide_enough);
}

/// `terms` are the weighted negative logarithms of the predicted probabilities.
Array smoothed(const Array& losses, const Array& terms, double smoothing) {
  if (smoothing == 0) return losses;
  const Array uniform = mean(terms, -1) * smoothing;
  return losses * (1 - smoothing) + uniform;
}

Array against_labels(const Array& terms, const Array& given, const std::optional<Array>& weight,
                     const CrossEntropyOptions& options) {
  const std::int64_t classes = terms.shape(-1);
  const Array picked = sum(where(is_label(given, classes), terms, 0), -1);
  const Array labels = astype(given, i64);
  const Array counts = labels != options.ignore_index;
  const Array is_class = clip(labels, 0, classes - 1) == labels;
  // A factor, so that a wrong label shows in the gradient too.
  const Array poison = where(is_class, ones({}, terms.dtype()), std::numeric_limits<double>::quiet_NaN());
  const Array losses = where(counts, smoothed(picked, terms, options.label_smoothing) * poison, 0);
  if (options.reduction != Reduction::mean) return reduced(losses, options.reduction);
  const Array total = sum(where(counts, weight ? take(*weight, labels) : ones({}, terms.dtype()), 0));
  return sum(losses) / total;
}

/// `loss` takes the predictions, and the targets as floats.
Array elementwise_loss(std::string_view op, const Operand& predictions, const Array& targets, Reduction reduction,
                       const std::function<Array(const Array&, const Array&)>& loss) {
  return as_call(op, predictions, [&](const Array& given) {
    if (given.shape() != targets.shape()) {
      refuse("the predictions {} and the targets {} differ in shape", describe(given), describe(targets));
    }
    const Array wide = widened(given);
    return reduced(loss(wide, astype(targets, wide.dtype())), reduction);
  });
}

}  // namespace

Array cross_entropy(const Operand& logits, const Array& targets, const CrossEntropyOptions& options) {
  return as_call("nn::cross_entropy", logits, [&](const Array& scores) {
    require_floats(scores, 1, "[..., classes]");
    require_fraction("label_smoothing", options.label_smoothing);
    const Shape examples(scores.shape().begin(), scores.shape().end() - 1);
    if (targets.shape() != (is_float(targets.dtype()) ? scores.shape() : examples)) {
      refuse("the logits {} need integer labels {} or probabilities {}, not {}", describe(scores), describe(examples),
             describe(scores.shape()), describe(targets));
    }
    Array terms = -log_softmax(widened(scores));
    std::optional<Array> weight;
    if (options.weight) {
      if (options.weight->shape() != Shape{scores.shape(-1)}) {
        refuse("the logits {} need one weight for each class, not {}", describe(scores), describe(*options.weight));
      }
      weight = astype(*options.weight, terms.dtype());
      terms *= *weight;
    }
    if (!is_float(targets.dtype())) return against_labels(terms, targets, weight, options);
    const Array losses = sum(terms * astype(targets, terms.dtype()), -1);
    return reduced(smoothed(losses, terms, options.label_smoothing), options.reduction);
  });
}

Array binary_cross_entropy_with_logits(const Operand& logits, const Array& targets, Reduction reduction) {
  const auto loss = [](const Array& x, const Array& y) {
    // Two terms that are never negative, where softplus(x) - x * y would cancel.
    const Array if_true = softplus(-x) * y;
    const Array if_false = softplus(x);
    return if_true + if_false * (1 - y);
  };
  return elementwise_loss("nn::binary_cross_entropy_with_logits", logits, targets, reduction, loss);
}

Array mse_loss(const Operand& predictions, const Array& targets, Reduction reduction) {
  return elementwise_loss("nn::mse_loss", predictions, targets, reduction,
                          [](const Array& x, const Array& y) { return square(x - y); });
}

Array l1_loss(const Operand& predictions, const Array& targets, Reduction reduction) {
  return elementwise_loss("nn::l1_loss", predictions, targets, reduction,
                          [](const Array& x, const Array& y) { return abs(x - y); });
}

Array huber_loss(const Operand& predictions, const Array& targets, double delta, Reduction reduction) {
  return elementwise_loss("nn::huber_loss", predictions, targets, reduction, [&](const Array& x, const Array& y) {
    if (!(delta > 0)) refuse("delta must be positive, not {}", delta);
    const Array error = x - y;
    const Array size = abs(error);
    const Array quadratic = square(error) * 0.5;
    const Array linear = (size - 0.5 * delta) * delta;
    return where(size <= delta, quadratic, linear);
  });
}

Array one_hot(const Operand& labels, std::int64_t classes, DType dtype) {
  return as_call("nn::one_hot", labels, [&](const Array& given) {
    require_positive("classes", classes);
    return astype(is_label(given, classes), dtype);
  });
}

}  // namespace cotan::nn
