// What libFuzzer calls. Usage: fuzzer FOLDER/READER [libFuzzer's options]. The folder is the corpus.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "fuzz/readers.h"

namespace {

const cotan::test::Reader* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::filesystem::path corpus = *argc > 1 ? (*argv)[1] : "";
  const auto& all = cotan::test::readers();
  const auto found = std::ranges::find(all, corpus.filename().string(), &cotan::test::Reader::name);
  if (found == all.end()) {
    std::cerr << "the first argument must be a folder that is named after a reader\n";
    std::exit(2);
  }
  chosen = &*found;
  std::filesystem::create_directories(corpus);
  int number = 0;
  for (const std::string& sample : chosen->samples()) {
    std::ofstream(corpus / ("sample-" + std::to_string(number++)), std::ios::binary) << sample;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosen->accepts(std::string(data, size));
  return 0;
}
