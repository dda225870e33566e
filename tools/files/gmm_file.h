// The gmm files of the ADBench suite.
#pragma once

#include <cotan/array.h>

#include "files/text.h"

namespace files {

struct GmmFile {
  std::int64_t point_count;  ///< n
  cotan::Array weights;      ///< [k]
  cotan::Array means;        ///< [k,d]
  cotan::Array factors;      ///< [k,d(d+1)/2]: the logs of a diagonal, then a strict lower triangle.
  cotan::Array points;       ///< [n,d], or [1,d] for one point that stands for n equal ones.
  cotan::Array gamma, m;     ///< Of the Wishart prior.
};

/// The numbers are `d k n` and then the arrays in order. Throws BadFile.
GmmFile read_gmm(const Text& text);

}  // namespace files
