// NumPy's zip archive of .npy files, through libzip.
#include <zip.h>

#include <algorithm>
#include <array>
#include <deque>
#include <exception>
#include <set>

#include "base/file.h"
#include "base/printable.h"
#include "io/formats.h"
#include "io/npy.h"
#include "io/support.h"

namespace cotan::io {
namespace {

constexpr std::string_view kSuffix = ".npy";
/// Deflate's best: 258 bytes from 2 bits.
constexpr uint64_t kMostInflation = 1032;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

struct ZipError {
  zip_error_t error{};
  ZipError() { zip_error_init(&error); }
  ~ZipError() { zip_error_fini(&error); }
};

/// A lack of memory is no fault of the file's.
[[noreturn]] void refuse_archive(std::string_view verdict, zip_error_t* error) {
  const int code = zip_error_code_zip(error);
  constexpr int kZlibOutOfMemory = -4;
  if (code == ZIP_ER_MEMORY || (code == ZIP_ER_ZLIB && zip_error_code_system(error) == kZlibOutOfMemory))
    fail("out of memory");
  fail("{}: {}", verdict, zip_error_strerror(error));
}

/// Takes over `source`.
Archive open_archive(zip_source_t* source, int flags) {
  if (source == nullptr) throw std::bad_alloc();
  ZipError why;
  Archive archive(zip_open_from_source(source, flags, &why.error), zip_discard);
  if (archive) return archive;
  zip_source_free(source);
  refuse_archive("it is not a .npz file, or is truncated or damaged", &why.error);
}

/// Takes the member's stored bytes off `room`, so that no sum of claims exceeds what the file could hold.
void check_entry(const zip_stat_t& entry, uint64_t& room) {
  if (entry.encryption_method != ZIP_EM_NONE) fail("it is encrypted");
  if (entry.comp_method != ZIP_CM_STORE && entry.comp_method != ZIP_CM_DEFLATE) {
    fail("it is compressed by zip method {}, and only stored and deflated members are read", entry.comp_method);
  }
  const uint64_t inflation = entry.comp_method == ZIP_CM_STORE ? 1 : kMostInflation;
  if (entry.comp_size > room || entry.size > entry.comp_size * inflation) {
    fail("it claims {} bytes, stored in {}, which the archive cannot hold", entry.size, entry.comp_size);
  }
  room -= entry.comp_size;
}

Tensor read_member(zip_t* archive, const zip_stat_t& entry) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen_index(archive, entry.index, 0), zip_fclose);
  if (!file) refuse_archive("it is damaged", zip_get_error(archive));
  const auto read_some = [&](void* destination, int64_t most) {
    constexpr int64_t kLongestRead = 1 << 30;  // zlib counts in 32 bits.
    const int64_t count = zip_fread(file.get(), destination, std::min(most, kLongestRead));
    if (count < 0) refuse_archive("it is damaged", zip_file_get_error(file.get()));
    return count;
  };
  Tensor tensor = read_npy(static_cast<int64_t>(entry.size), [&](void* destination, int64_t count) {
    for (int64_t done = 0; done < count;) {
      const int64_t more = read_some(static_cast<char*>(destination) + done, count - done);
      if (more == 0) fail("it is truncated: it ends before the {} bytes that it claims", entry.size);
      done += more;
    }
  });
  // libzip compares the checksum only on reaching the end.
  if (char extra = 0; read_some(&extra, 1) != 0) fail("it goes on past the {} bytes that it claims", entry.size);
  return tensor;
}

Members read_members(std::string_view bytes) {
  if (bytes.empty()) fail("it is empty");
  if (bytes.starts_with("\x93NUMPY")) fail("it is a .npy file, not a .npz archive");
  if (bytes.starts_with('\x80')) fail("it is a pickle, which is never loaded; save the arrays with numpy.savez");
  const Archive archive = open_archive(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), ZIP_RDONLY);
  Members members;
  std::set<std::string_view> names;
  uint64_t room = bytes.size();
  for (int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t entry;
    if (zip_stat_index(archive.get(), index, 0, &entry) != 0) fail("it is damaged: {}", zip_strerror(archive.get()));
    std::string_view name = entry.name;
    if (name.ends_with('/') && entry.size == 0) continue;  // A folder.
    if (name.ends_with(kSuffix)) name.remove_suffix(kSuffix.size());
    about("member " + excerpt(name), [&] {
      if (!names.insert(name).second) fail("it occurs twice");
      check_entry(entry, room);
      members.push_back({std::string(name), read_member(archive.get(), entry)});
    });
  }
  return members;
}

/// An AtomicFile as libzip's storage for a new archive.
class Destination {
 public:
  explicit Destination(const std::string& path) : file_(path) {}

  zip_source_t* source() { return zip_source_function_create(callback, this, nullptr); }
  /// Exceptions cannot pass through libzip, so they wait here.
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }
  void commit() {
    // libzip leaves no file for an archive without members, whereas NumPy expects the record that ends one.
    if (size_ == 0) file_.write(std::string("PK\5\6").append(18, '\0'));
    file_.commit();
  }

 private:
  static zip_int64_t callback(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) noexcept {
    auto& self = *static_cast<Destination*>(state);
    try {
      return self.serve(command, data, length);
    } catch (...) {
      self.failure_ = std::current_exception();
      zip_error_set(&self.why_.error, ZIP_ER_WRITE, 0);
      return -1;
    }
  }

  int64_t serve(zip_source_cmd_t command, void* data, uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&why_.error, data, length);
      case ZIP_SOURCE_TELL_WRITE: return position_;
      case ZIP_SOURCE_WRITE:
        file_.write({static_cast<const char*>(data), length});
        position_ += static_cast<int64_t>(length);
        size_ = std::max(size_, position_);
        return static_cast<int64_t>(length);
      case ZIP_SOURCE_SEEK_WRITE:
        position_ = zip_source_seek_compute_offset(position_, size_, data, length, &why_.error);
        file_.seek(position_);
        return 0;
      default: return 0;  // There is nothing to read, and committing is left to the caller.
    }
  }

  AtomicFile file_;
  int64_t position_ = 0;
  int64_t size_ = 0;
  ZipError why_;
  std::exception_ptr failure_;
};

/// What must outlive the archive, which reads its members only as it closes.
struct Payload {
  std::string preamble;
  Tensor elements;
};

zip_buffer_fragment_t fragment_of(std::string_view bytes) {
  return {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
}

void add_member(zip_t* archive, const std::string& name, const Payload& payload, bool deflate) {
  constexpr zip_uint32_t kZlibDefaultLevel = 6;
  constexpr zip_uint16_t kEarliestDate = 1 << 5 | 1;  // 1 January 1980, so that equal arrays give equal files.
  constexpr std::size_t kLongestName = 0xffff - kSuffix.size();
  if (name.size() > kLongestName) fail("a zip archive cannot hold that name");
  // libzip takes any other for code page 437, and it would come back changed.
  if (printable(name) != name) fail("a zip archive cannot hold that name: it must be UTF-8 without control characters");
  const std::array fragments{fragment_of(payload.preamble), fragment_of(bytes_of(payload.elements))};
  zip_source_t* const source = zip_source_buffer_fragment(archive, fragments.data(), fragments.size(), 0);
  if (source == nullptr) throw std::bad_alloc();
  const int64_t index = zip_file_add(archive, (name + std::string(kSuffix)).c_str(), source, ZIP_FL_ENC_GUESS);
  if (index < 0) zip_source_free(source);
  if (index < 0 || zip_file_set_dostime(archive, index, 0, kEarliestDate, 0) != 0 ||
      zip_set_file_compression(archive, index, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE, kZlibDefaultLevel) != 0) {
    fail("cannot add it: {}", zip_strerror(archive));
  }
}

}  // namespace

Members load_npz(const std::string& path) {
  const FileContents file = read_file(path);
  return about(path, [&] { return read_members(file.bytes); });
}

void save_npz(const std::string& path, const Members& members, bool deflate) {
  Destination destination(path);
  std::deque<Payload> payloads;
  Archive archive = open_archive(destination.source(), ZIP_CREATE | ZIP_TRUNCATE);
  for (const Member& member : members) {
    about(path + ": member " + excerpt(member.name), [&] {
      payloads.push_back({npy_preamble(member.tensor.type), member.tensor.row_major()});
      add_member(archive.get(), member.name, payloads.back(), deflate);
    });
  }
  zip_t* const closing = archive.release();
  if (zip_close(closing) != 0) {
    archive.reset(closing);
    destination.rethrow();
    fail("{}: cannot write it: {}", path, zip_strerror(closing));
  }
  destination.commit();
}

}  // namespace cotan::io
