// Labelled images in the IDX files of MNIST and Fashion-MNIST.
#pragma once

#include <cotan/cotan.h>

namespace fashion {

namespace ct = cotan;

constexpr std::int64_t kClasses = 10;

struct Dataset {
  ct::Array images;  ///< u8[count, height, width]
  ct::Array labels;  ///< u8[count]

  std::int64_t count() const { return labels.size(); }
};
COTAN_TREE(Dataset, images, labels)

/// The first `most` examples of PREFIX-images-idx3-ubyte and PREFIX-labels-idx1-ubyte, each with or without .gz.
/// Throws files::BadFile.
Dataset read_dataset(const std::string& prefix, std::int64_t most);

}  // namespace fashion
