#include "fashion/dataset.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "files/text.h"

namespace fashion {
namespace {

/// zlib passes a file through if it is not compressed.
std::vector<std::uint8_t> unpacked(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw files::BadFile(path + ": cannot open it. Debian has the data in the package dataset-fashion-mnist");
  std::vector<std::uint8_t> bytes;
  std::array<std::uint8_t, 1 << 16> block{};
  for (int count = 0; (count = gzread(file.get(), block.data(), block.size())) > 0;) {
    bytes.insert(bytes.end(), block.begin(), block.begin() + count);
  }
  int status = Z_OK;
  const char* message = gzerror(file.get(), &status);  // It begins with the path.
  if (status != Z_OK) throw files::BadFile(message);
  return bytes;
}

/// The file is big-endian words, of which the first gives the type and the rank and the rest the shape; then the bytes.
ct::Array read_idx(const std::string& name, int rank) {
  const std::string path = std::filesystem::exists(name) ? name : name + ".gz";
  const std::vector<std::uint8_t> bytes = unpacked(path);
  const auto word = [&](int i) {
    std::int64_t value = 0;
    for (const std::uint8_t byte : std::span(bytes).subspan(4 * i, 4)) value = value << 8 | byte;
    return value;
  };
  const int header = 4 * (1 + rank);
  if (std::ssize(bytes) < header || word(0) != 0x800 + rank) {
    throw files::BadFile(fmt::format("{}: it is not an IDX file of bytes with rank {}", path, rank));
  }
  ct::Shape shape;
  double size = 1;
  for (int axis = 0; axis < rank; ++axis) size *= static_cast<double>(shape.emplace_back(word(1 + axis)));
  if (size == 0) throw files::BadFile(path + ": it is empty");
  if (size != static_cast<double>(bytes.size() - header)) {
    throw files::BadFile(
        fmt::format("{}: its header promises {} bytes, but {} follow", path, size, bytes.size() - header));
  }
  return ct::copy(ct::view(bytes.data() + header, shape));
}

}  // namespace

Dataset read_dataset(const std::string& prefix, std::int64_t most) {
  const Dataset all{read_idx(prefix + "-images-idx3-ubyte", 3), read_idx(prefix + "-labels-idx1-ubyte", 1)};
  if (all.images.shape(0) != all.count()) {
    throw files::BadFile(
        fmt::format("{}: there are {} images and {} labels", prefix, all.images.shape(0), all.count()));
  }
  if (const int label = std::ranges::max(all.labels.data<std::uint8_t>()); label >= kClasses) {
    throw files::BadFile(fmt::format("{}: there is a label {}, but only {} classes", prefix, label, kClasses));
  }
  return {all.images[ct::slice(0, most)], all.labels[ct::slice(0, most)]};
}

}  // namespace fashion
