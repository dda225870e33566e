#include "io/npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <optional>

#include "base/file.h"
#include "base/lists.h"
#include "io/formats.h"
#include "io/support.h"

namespace cotan::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr int64_t kLongestHeader = 1 << 20;

// In the order of DType. NumPy has no bf16, and saves that of JAX as two opaque bytes.
constexpr auto kCodes = std::to_array<std::string_view>(
    {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "V2", "f4", "f8", "c8", "c16"});
static_assert(kCodes.size() == static_cast<std::size_t>(c128) + 1);

std::string_view kind_of_unsupported(std::string_view code) {
  switch (code.empty() ? ' ' : code[0]) {
    case 'O': return "pickled Python objects, which are never loaded";
    case 'S':
    case 'U': return "strings";
    case 'M':
    case 'm': return "dates or durations";
    case 'V': return "opaque bytes";
    default: return "elements of an unsupported type";
  }
}

struct Header {
  Type type;
  bool big_endian = false;
  bool fortran_order = false;
};

/// Reads the Python literal `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    std::vector<std::string_view> missing = {"descr", "fortran_order", "shape"};
    expect("{");
    items_until("}", [&] {
      const std::string_view key = string();
      if (std::erase(missing, key) == 0) fail("the header has an unknown or repeated key {}", excerpt(key));
      expect(":");
      if (key == "descr") read_type();
      if (key == "fortran_order") read_order();
      if (key == "shape") read_shape();
    });
    if (!missing.empty()) fail("the header has no \"{}\"", missing[0]);
    skip_space();
    if (!rest_.empty()) malformed("its end");
    return header_;
  }

 private:
  [[noreturn]] void malformed(std::string_view wanted) const {
    fail("the header is malformed: expected {} at {}", wanted,
         rest_.empty() ? "its end" : excerpt(rest_.substr(0, 20)));
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(token);
  }

  void items_until(std::string_view end, const std::function<void()>& item) {
    while (!accept(end)) {
      item();
      if (!accept(",")) return expect(end);
    }
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t length = rest_.find(quote);
    if (quote == '\0' || length == std::string_view::npos) malformed("a string");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  void read_type() {
    if (accept("[") || accept("(")) fail("it holds a structured array; save each field as an array of its own");
    const std::string_view descr = string();
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* const known = std::ranges::find(kCodes, code);
    if (known == kCodes.end()) {
      fail("it holds {} (dtype {}); save it as bools, integers, floats of up to 64 bits or complex numbers",
           kind_of_unsupported(code), excerpt(descr));
    }
    header_.type.dtype = static_cast<DType>(known - kCodes.begin());
    header_.big_endian = descr.starts_with('>');
  }

  void read_order() {
    header_.fortran_order = accept("True");
    if (!header_.fortran_order && !accept("False")) malformed("True or False");
  }

  void read_shape() {
    expect("(");
    items_until(")", [&] {
      int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc()) malformed("an extent of at most 63 bits");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2 wrote its long integers so.
      header_.type.shape.push_back(extent);
      require_rank(header_.type.shape.size());
    });
  }

  std::string_view rest_;
  Header header_;
};

/// Also takes the header's bytes off `left`.
Header read_header(int64_t& left, const ReadBytes& read) {
  const auto take = [&](int64_t count) {
    if (count > left) fail("it is truncated: the header needs {} more bytes, but {} follow", count, left);
    if (count > kLongestHeader) fail("its header has {} bytes, and the limit is {}", count, kLongestHeader);
    std::string bytes(count, '\0');
    read(bytes.data(), count);
    left -= count;
    return bytes;
  };
  if (left == 0) fail("it is empty");
  const std::string magic = take(std::min(left, std::ssize(kMagic)));
  if (magic.starts_with("PK")) fail("it is a zip archive, as a .npz file is, and not a .npy file");
  if (magic.starts_with('\x80')) fail("it is a pickle, which is never loaded; save the array with numpy.save");
  if (!kMagic.starts_with(magic)) fail("it is not a .npy file: it begins with {}", excerpt(magic));
  const std::string version = take(2);
  const int major = static_cast<unsigned char>(version[0]);
  const int minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) fail("its format version is {}.{}, not 1.0, 2.0 or 3.0", major, minor);
  const std::string digits = take(major == 1 ? 2 : 4);
  int64_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  return HeaderParser(take(length)).parse();
}

/// The two parts of a complex number are swapped each on its own.
void swap_bytes(const Tensor& tensor) {
  const int width = size_of(tensor.type.dtype) / (is_complex(tensor.type.dtype) ? 2 : 1);
  std::byte* const end = tensor.data + tensor.type.bytes();
  for (std::byte* part = tensor.data; part < end; part += width) std::reverse(part, part + width);
}

}  // namespace

Tensor read_npy(int64_t size, const ReadBytes& read) {
  const auto [type, big_endian, fortran_order] = read_header(size, read);
  if (type.bytes() != size) {
    fail("{}: the header promises {}, which is {} bytes, but {} follow",
         size < type.bytes() ? "it is truncated" : "it is too long", to_string(type), type.bytes(), size);
  }
  Tensor tensor = Tensor::allocate(type);
  read(tensor.data, size);
  if (big_endian) swap_bytes(tensor);
  normalise_bools(tensor);
  if (!fortran_order) return tensor;
  Strides strides = row_major_strides({type.shape.rbegin(), type.shape.rend()});
  std::ranges::reverse(strides);
  return tensor.view(type.shape, strides).row_major();
}

std::string npy_preamble(const Type& type) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kBeforeHeader = kMagic.size() + 4;
  require_rank(type.shape.size());
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   size_of(type.dtype) == 1 ? '|' : '<', kCodes[static_cast<std::size_t>(type.dtype)],
                                   listed(type.shape, ", ", [](int64_t extent) { return std::to_string(extent); }),
                                   type.rank() == 1 ? "," : "");
  header.append(kAlignment - 1 - (kBeforeHeader + header.size()) % kAlignment, ' ').push_back('\n');
  // Version 1.0 always has room, since the rank is bounded.
  const std::string version_and_length{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return std::string(kMagic) + version_and_length + header;
}

Tensor load_npy(const std::string& path) {
  const FileContents file = read_file(path);
  std::string_view rest = file.bytes;
  const ReadBytes read = [&](void* destination, int64_t count) {
    rest.remove_prefix(rest.copy(static_cast<char*>(destination), count));
  };
  return about(path, [&] { return read_npy(std::ssize(rest), read); });
}

void save_npy(const std::string& path, const Tensor& tensor) {
  const std::string preamble = about(path, [&] { return npy_preamble(tensor.type); });
  AtomicFile file(path);
  file.write(preamble);
  file.write(bytes_of(tensor.row_major()));
  file.commit();
}

}  // namespace cotan::io
