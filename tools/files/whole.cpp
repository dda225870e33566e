#include "files/whole.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "files/text.h"

namespace files {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot(std::string_view action, const std::string& path) {
  throw BadFile(fmt::format("{}: cannot {} it: {}", path, action, std::generic_category().message(errno)));
}

/// Returns false, with errno set, if it fails.
bool fill(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream file(path, std::ios::binary);
  if (!file) return false;
  write(file);
  file.close();
  return !file.fail();
}

struct Temporary {
  fs::path path;
  ~Temporary() { ::unlink(path.c_str()); }
};

}  // namespace

std::string read_bytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) cannot("read", path);
  if (fs::is_directory(path)) throw BadFile(path + ": this is a folder, not a file");
  // Copying to a string stream would take a lack of memory for the end of the file.
  std::string bytes;
  for (std::array<char, 1 << 16> piece; file.read(piece.data(), piece.size()).gcount() > 0;)
    bytes.append(piece.data(), file.gcount());
  if (file.bad()) cannot("read", path);
  return bytes;
}

void replace_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on the size of files is then an error like a full disk.
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  const fs::path target = fs::weakly_canonical(path, error);
  if (error || (fs::exists(old) && !fs::is_regular_file(old))) {
    if (!fill(path, write)) cannot("write", path);
    return;
  }
  // A rename would get past the old file's protection.
  if (fs::exists(old) && ::access(path.c_str(), W_OK) != 0) cannot("write", path);
  const Temporary temporary{target.parent_path() / fmt::format(".cotan-{}.tmp", ::getpid())};
  if (!fill(temporary.path, write)) cannot("write", path);
  if (fs::exists(old)) fs::permissions(temporary.path, old.permissions(), error);
  if (std::rename(temporary.path.c_str(), target.c_str()) != 0) cannot("write", path);
}

void replace_file(const std::string& path, std::string_view bytes) {
  replace_file(path, [&](std::ostream& file) { file << bytes; });
}

}  // namespace files
