// For test_files.py, the ways of saving that the command has no use for: resave IN.safetensors OUT writes
// OUT.safetensors, a deflated OUT.npz and OUT.NAME.npy, with each array as it was, transposed, and broadcast.
#include <cotan/io.h>
#include <cotan/manipulation.h>

#include <cstdio>

namespace ct = cotan;

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const auto [arrays, metadata] = ct::load_safetensors(argv[1]);
  ct::NamedArrays views = arrays;
  for (const auto& [name, array] : arrays) {
    ct::Shape twice = array.shape();
    twice.insert(twice.begin(), 2);
    views[name + ".T"] = ct::transpose(array);
    views[name + ".twice"] = ct::broadcast_to(array, twice);
  }
  const std::string out = std::string(argv[2]) + ".";
  ct::save_safetensors(out + "safetensors", views, metadata);
  ct::save_npz(out + "npz", views, ct::Compression::deflate);
  for (const auto& [name, array] : views) ct::save_npy(out + name + ".npy", array);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
