// The safetensors format: the length of a JSON header, the header, and then row-major elements without gaps.
#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>

#include "base/file.h"
#include "io/formats.h"
#include "io/support.h"

namespace cotan::io {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kMetadata = "__metadata__";
constexpr uint64_t kLongestJson = 100'000'000;  // The format's own limit.

// In the order of DType. The format has no c128.
constexpr auto kTypeNames = std::to_array<std::string_view>(
    {"BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64", "C64"});
static_assert(kTypeNames.size() == static_cast<std::size_t>(c128));

struct Entry {
  std::string name;
  std::optional<DType> dtype;
  std::optional<Shape> shape;
  Shape offsets;
};

/// Takes the parser's events, and so stops at the first that is out of place, before any tree is built.
class HeaderReader {
 public:
  std::vector<Entry> entries;
  std::map<std::string, std::string> metadata;

  bool start_object(std::size_t /*size*/) {
    if (depth_ > 1) unexpected("an object");
    if (depth_++ == 1 && name_ != kMetadata) entries.push_back({name_});
    return true;
  }
  bool end_object() {
    --depth_;
    return true;
  }
  bool key(const std::string& text) {
    (depth_ == 1 ? name_ : field_) = text;
    if (depth_ == 1) fields_.clear();
    if (!(depth_ == 1 ? names_ : fields_).insert(text).second) fail("the header has {} twice", excerpt(text));
    return true;
  }
  bool start_array(std::size_t /*size*/) {
    if (!is_at("shape") && !is_at("data_offsets")) unexpected("a list");
    list_ = is_at("shape") ? &entries.back().shape.emplace() : &entries.back().offsets;
    ++depth_;
    return true;
  }
  bool end_array() {
    list_ = nullptr;
    return end_object();
  }
  bool number_unsigned(uint64_t value) {
    if (list_ == nullptr || !std::in_range<int64_t>(value)) unexpected(std::to_string(value));
    list_->push_back(static_cast<int64_t>(value));
    if (list_->size() > kMaxRank) about("tensor " + excerpt(name_), [&] { require_rank(list_->size()); });
    return true;
  }
  bool string(const std::string& text) {
    if (depth_ == 2 && name_ == kMetadata) return metadata.emplace(field_, text).second;
    if (!is_at("dtype")) unexpected("a string");
    const auto* const known = std::ranges::find(kTypeNames, text);
    if (known == kTypeNames.end())
      fail("tensor {}: its element type {} is not supported", excerpt(name_), excerpt(text));
    entries.back().dtype = static_cast<DType>(known - kTypeNames.begin());
    return true;
  }
  bool null() const {
    if (depth_ != 1 || name_ != kMetadata) unexpected("null");
    return true;
  }
  bool boolean(bool /*value*/) const { unexpected("a boolean"); }
  bool number_integer(int64_t value) const { unexpected(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) const { unexpected(excerpt(text)); }
  bool binary(const Json::binary_t& /*bytes*/) const { unexpected("binary data"); }
  static bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) {
    fail("the header stops being valid JSON at its byte {}", position);
  }

 private:
  bool is_at(std::string_view field) const { return depth_ == 2 && name_ != kMetadata && field_ == field; }

  [[noreturn]] void unexpected(std::string_view what) const {
    fail("the header is malformed: {} is out of place in {}{}", what, depth_ > 1 ? excerpt(field_) + " of " : "",
         excerpt(name_));
  }

  int depth_ = 0;
  std::string name_, field_;
  std::set<std::string> names_, fields_;
  Shape* list_ = nullptr;
};

/// Also takes the header off `bytes`.
HeaderReader read_header(std::string_view& bytes) {
  uint64_t length = 0;
  if (bytes.size() <= sizeof length) fail("it is truncated: {} bytes cannot hold a header", bytes.size());
  if (bytes[sizeof length] != '{')
    fail("it is not a safetensors file: it begins with {}", excerpt(bytes.substr(0, 16)));
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes.remove_prefix(sizeof length);
  if (length > bytes.size()) fail("it is truncated: the header needs {} bytes, but {} follow", length, bytes.size());
  if (length > kLongestJson) fail("its header has {} bytes, and the limit is {}", length, kLongestJson);
  HeaderReader header;
  Json::sax_parse(bytes.substr(0, length), &header);
  bytes.remove_prefix(length);
  return header;
}

void check_entry(const Entry& entry, int64_t available) {
  if (!entry.dtype || !entry.shape || entry.offsets.size() != 2) {
    fail("it needs a dtype, a shape and two data_offsets");
  }
  const Type type{*entry.dtype, *entry.shape};
  const int64_t end = entry.offsets.back();
  if (end - entry.offsets.front() != type.bytes()) {
    fail("{} is {} bytes, but its data_offsets are {}", to_string(type), type.bytes(), to_string(entry.offsets));
  }
  if (end > available) fail("the file is truncated: its data end at byte {}, but there are {}", end, available);
}

Tensor tensor_at(const char* address, const Type& type, const FileContents& file) {
  Tensor mapped{type, row_major_strides(type.shape), reinterpret_cast<std::byte*>(const_cast<char*>(address)),
                file.owner};
  if (reinterpret_cast<std::uintptr_t>(address) % size_of(type.dtype) == 0 && !has_stray_bools(mapped)) return mapped;
  Tensor own = Tensor::allocate(type);
  std::memcpy(own.data, address, type.bytes());
  normalise_bools(own);
  return own;
}

Safetensors read_contents(const FileContents& file) {
  std::string_view data = file.bytes;
  HeaderReader header = read_header(data);
  for (const Entry& entry : header.entries) {
    about("tensor " + excerpt(entry.name), [&] { check_entry(entry, std::ssize(data)); });
  }
  std::ranges::sort(header.entries, {}, &Entry::offsets);
  Safetensors contents{.metadata = std::move(header.metadata)};
  int64_t covered = 0;
  for (const auto& [name, dtype, shape, offsets] : header.entries) {
    if (offsets.front() != covered) {
      fail("tensor {}: its data begin at byte {}, but those before end at {}", excerpt(name), offsets.front(), covered);
    }
    contents.members.push_back({name, tensor_at(data.data() + covered, {*dtype, *shape}, file)});
    covered = offsets.back();
  }
  if (covered != std::ssize(data)) {
    fail("it is too long: the header promises {} bytes of data, but {} follow", covered, data.size());
  }
  return contents;
}

std::string as_json(const std::string& text) try { return Json(text).dump(); } catch (const Json::type_error&) {
  fail("{} is not valid UTF-8", excerpt(text));
}

std::string entry_of(const Member& member, int64_t offset) {
  const Type& type = member.tensor.type;
  if (member.name == kMetadata) fail("the format reserves that name");
  if (type.dtype == c128) fail("the format has no c128; convert it to c64, or save a .npz file");
  require_rank(type.shape.size());
  return fmt::format(R"({}:{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", as_json(member.name),
                     kTypeNames[static_cast<std::size_t>(type.dtype)], to_string(type.shape), offset,
                     offset + type.bytes());
}

/// Everything that goes before the elements.
std::string preamble_of(const Safetensors& contents) {
  const auto add = [](std::string& list, const std::string& item) { list.append(list.empty() ? "" : ",") += item; };
  std::string pairs;
  for (const auto& [key, value] : contents.metadata) add(pairs, as_json(key) + ":" + as_json(value));
  std::string items = pairs.empty() ? "" : fmt::format(R"("{}":{{{}}})", kMetadata, pairs);
  int64_t offset = 0;
  for (const Member& member : contents.members) {
    about("tensor " + excerpt(member.name), [&] { add(items, entry_of(member, offset)); });
    offset += member.tensor.type.bytes();
  }
  std::string header = "{" + items + "}";
  const uint64_t length = (header.size() + 7) / 8 * 8;
  if (length > kLongestJson) fail("its header would have {} bytes, and the limit is {}", length, kLongestJson);
  header.resize(length, ' ');
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header;
}

}  // namespace

Safetensors load_safetensors(const std::string& path) {
  const FileContents file = read_file(path);
  return about(path, [&] { return read_contents(file); });
}

void save_safetensors(const std::string& path, Safetensors contents) {
  // No gaps are allowed, so the widest elements go first, which aligns them all.
  std::ranges::stable_sort(contents.members, std::ranges::greater(),
                           [](const Member& member) { return size_of(member.tensor.type.dtype); });
  const std::string preamble = about(path, [&] { return preamble_of(contents); });
  AtomicFile file(path);
  file.write(preamble);
  for (const Member& member : contents.members) file.write(bytes_of(member.tensor.row_major()));
  file.commit();
}

}  // namespace cotan::io
