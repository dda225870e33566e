// Whole files: reading one without a copy, and replacing one all at once. Each Error begins with the file's path.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace cotan {

struct FileContents {
  std::string_view bytes;  ///< Aligned for any element type.
  std::shared_ptr<void> owner;
};

/// Maps a regular file, read-only, and reads anything else, such as a pipe, to its end.
FileContents read_file(const std::string& path);

/// Writes a temporary file beside `path`, which `commit` renames. Until then, and after any failure, what was at `path`
/// is whole. A symbolic link is followed, permissions are kept, and a device or a pipe is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Where the next write goes.
  void seek(std::int64_t offset);
  /// Does all of `commit` that a full disk could fail, so that two files can be replaced together.
  void close();
  void commit();

 private:
  [[noreturn]] void refuse() const;

  std::string path_;
  std::string target_;     ///< `path_` with its links followed.
  std::string temporary_;  ///< Empty if there is none to rename or remove.
  bool replaces_ = false;
  int descriptor_ = -1;
};

/// All of `bytes` through an AtomicFile.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace cotan
