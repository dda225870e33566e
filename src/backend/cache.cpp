// An entry is a file named by the hash of its inputs. It holds the object, then a hash of the name and the object, and
// appears by a rename, so no reader sees half of one. Entries are spread over shards, each of which is bounded on its
// own, so that making room lists few files and needs no lock.
#include "backend/cache.h"

#include <llvm-c/blake3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/check.h"
#include "base/file.h"

namespace cotan::backend {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kShards = 32;
constexpr std::size_t kHashDigits = 40;
/// What a file takes on disk, at least.
constexpr int64_t kBlockBytes = 4096;

std::string hash_of(std::initializer_list<std::string_view> parts) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  for (const std::string_view part : parts) {
    const uint64_t size = part.size();
    llvm_blake3_hasher_update(&hasher, &size, sizeof size);
    llvm_blake3_hasher_update(&hasher, part.data(), part.size());
  }
  std::array<std::uint8_t, kHashDigits / 2> bytes{};
  llvm_blake3_hasher_finalize(&hasher, bytes.data(), bytes.size());
  std::string digits;
  for (const std::uint8_t byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

/// Entries are run as code, so their folder must be one that nobody else can write to.
bool make_private_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> read_entry(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return std::nullopt;
  const FileContents file = read_file(path);
  if (file.bytes.size() < kHashDigits) return std::nullopt;
  std::string object(file.bytes.substr(0, file.bytes.size() - kHashDigits));
  if (!file.bytes.ends_with(hash_of({path.filename().native(), object}))) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return object;
}

/// Removes the files that were used longest ago, those of killed writers among them, until the rest take `room`.
void make_room(const fs::path& shard, int64_t room) {
  struct File {
    fs::file_time_type used;
    int64_t bytes;
    fs::path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(shard)) {
    const auto bytes = static_cast<int64_t>(entry.file_size(error));
    if (!error) files.push_back({entry.last_write_time(error), std::max(bytes, kBlockBytes), entry.path()});
  }
  std::ranges::sort(files, std::ranges::greater(), &File::used);
  for (const File& file : files) {
    room -= file.bytes;
    if (room < 0) fs::remove(file.path, error);
  }
}

void write_entry(const fs::path& path, const std::string& object, int64_t shard_bytes) {
  const std::string entry = object + hash_of({path.filename().native(), object});
  const int64_t bytes = std::max<int64_t>(std::ssize(entry), kBlockBytes);
  if (bytes > shard_bytes) return;
  fs::create_directory(path.parent_path());
  make_room(path.parent_path(), shard_bytes - bytes);
  write_file(path, entry);
}

/// Calls `f`, and carries on if the file system refuses.
template <class F>
void if_possible(const F& f) {
  try {
    f();
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a cache is only a help.
  }
}

}  // namespace

DiskCache DiskCache::from_environment() {
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing here sets them.
  if (const char* chosen = std::getenv("COTAN_CACHE_DIR")) return {chosen};
  if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches != nullptr && *caches == '/')
    return {std::string(caches) + "/cotan"};
  const char* home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  return {home != nullptr && *home == '/' ? std::string(home) + "/.cache/cotan" : ""};
}

std::string DiskCache::find_or_make(std::initializer_list<std::string_view> inputs,
                                    const std::function<std::string()>& make) const {
  const fs::path objects = fs::path(folder) / "objects";
  if (folder.empty() || !make_private_folder(objects)) return make();
  const std::string name = hash_of(inputs);
  const fs::path path = objects / std::to_string(std::stoi(name.substr(0, 2), nullptr, 16) % kShards) / name;
  std::optional<std::string> found;
  if_possible([&] { found = read_entry(path); });
  if (found) return *std::move(found);
  std::string object = make();
  if_possible([&] { write_entry(path, object, capacity / kShards); });
  return object;
}

}  // namespace cotan::backend
