#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <new>
#include <system_error>
#include <utility>

#include "base/check.h"

namespace cotan {
namespace {

[[noreturn]] void cannot(std::string_view action, const std::string& path) {
  fail("{}: cannot {} it: {}", path, action, std::generic_category().message(errno));
}

struct Closer {
  int descriptor;
  ~Closer() { ::close(descriptor); }
};

FileContents read_to_end(int descriptor, const std::string& path) try {
  constexpr std::size_t kPiece = 1 << 16;
  const auto text = std::make_shared<std::string>();
  while (true) {
    const std::size_t size = text->size();
    text->resize(size + kPiece);
    const ssize_t count = ::read(descriptor, text->data() + size, kPiece);
    if (count < 0 && errno != EINTR) cannot("read", path);
    text->resize(count > 0 ? size + count : size);
    if (count == 0) return {*text, text};
  }
} catch (const std::bad_alloc&) {
  fail("{}: out of memory: there is no room to read it", path);
}

/// The kernel answers a write past this limit with a signal, which by default ends the process.
bool would_pass_size_limit(int descriptor, std::size_t bytes) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return false;
  return bytes > 0 && ::lseek(descriptor, 0, SEEK_CUR) + bytes > limit.rlim_cur;
}

/// With its slash, or empty for the current one.
std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

/// Not realpath, which gives up on a link to a file that is yet to be made.
std::string with_links_followed(std::string path) {
  std::array<char, PATH_MAX> link;
  for (ssize_t length = 0; (length = ::readlink(path.c_str(), link.data(), link.size())) > 0;) {
    path = (link[0] == '/' ? "" : folder_of(path)).append(link.data(), length);
  }
  return path;
}

}  // namespace

FileContents read_file(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) cannot("read", path);
  const Closer closer{descriptor};
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) cannot("read", path);
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    void* const memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (memory != MAP_FAILED) {
      return {{static_cast<const char*>(memory), size}, {memory, [size](void* mapped) { ::munmap(mapped, size); }}};
    }
    if (errno == ENOMEM) fail("{}: out of memory: there is no room to map its {} bytes", path, size);
  }
  return read_to_end(descriptor, path);
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  struct stat old{};
  replaces_ = ::stat(path_.c_str(), &old) == 0;
  if (!replaces_ && errno != ENOENT) refuse();
  // A file with no name left, which /dev/stdout may lead to, cannot be renamed over either.
  if (replaces_ && (!S_ISREG(old.st_mode) || old.st_nlink == 0)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) refuse();
    return;
  }
  // A rename would get past the old file's protection.
  if (replaces_ && ::faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0) refuse();
  target_ = with_links_followed(path_);
  // Not mkstemp, which ignores the umask.
  static std::atomic<unsigned> count;
  const mode_t mode = replaces_ ? old.st_mode & 0777 : 0666;
  do {
    temporary_ = fmt::format("{}.cotan-{}-{}.tmp", folder_of(target_), ::getpid(), count++);
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  } while (descriptor_ < 0 && errno == EEXIST);
  if (descriptor_ < 0) refuse();
  if (replaces_) ::fchmod(descriptor_, mode);  // Some file systems have no permissions to set.
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (!temporary_.empty() && would_pass_size_limit(descriptor_, bytes.size())) {
    errno = EFBIG;
    refuse();
  }
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) refuse();
    if (count > 0) bytes.remove_prefix(count);
  }
}

void AtomicFile::seek(std::int64_t offset) {
  if (::lseek(descriptor_, offset, SEEK_SET) < 0) refuse();
}

void AtomicFile::close() {
  // Waiting for the disk is worth it only where a power cut could otherwise lose the old contents too.
  if (replaces_ && !temporary_.empty() && ::fsync(descriptor_) != 0 && errno != EINVAL) refuse();
  if (::close(std::exchange(descriptor_, -1)) != 0) refuse();
}

void AtomicFile::commit() {
  if (descriptor_ >= 0) close();
  if (!temporary_.empty() && ::rename(temporary_.c_str(), target_.c_str()) != 0) refuse();
  temporary_.clear();
}

void AtomicFile::refuse() const { cannot("write", path_); }

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace cotan
