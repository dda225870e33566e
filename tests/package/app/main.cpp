// Uses each of the library's private dependencies: LLVM, threads, libzip, fmt and JSON.
#include <cotan/cotan.h>

#include <iostream>

namespace ct = cotan;

int main() {
  const auto slope = ct::jit(ct::grad([](const ct::Array& x) { return ct::sum(x * x * x); }), {.threads = 2});
  ct::save_npz("slope.npz", {slope(ct::array({1.0, 2.0}))});
  ct::save_safetensors("slope.safetensors", ct::load_npz("slope.npz"));
  std::cout << ct::load_safetensors("slope.safetensors").arrays.at("arr_0")[1].item() << '\n';
  try {
    ct::matmul(ct::zeros({2}), ct::zeros({3}));
  } catch (const ct::Error&) {
    std::cout << "caught\n";
  }
}
