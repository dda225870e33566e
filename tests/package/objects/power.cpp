// kFactor times x to the power that a file holds.
#include <cotan/creation.h>
#include <cotan/elementwise.h>
#include <cotan/program.h>

#include <fstream>

#include "factor.h"

cotan::Program cotan_generate() {
  int exponent = 0;
  if (!(std::ifstream("exponent.txt") >> exponent)) throw std::runtime_error("exponent.txt holds no integer");
  return cotan::trace([&](const cotan::Array& x) { return kFactor * cotan::pow(x, exponent); }, cotan::zeros({}));
}
