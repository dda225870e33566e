#include "backend/cpu/transfer.h"

#include <algorithm>
#include <bit>

#include "base/check.h"
#include "base/lists.h"

namespace cotan::cpu {
namespace {

constexpr int kStreamingAlignment = 16;

DType in_memory(DType dtype) { return dtype == boolean ? u8 : dtype; }
Register to_memory(Writer& w, const Register& r) { return r.dtype == boolean ? w.cast("zext", r, u8) : r; }
Register from_memory(Writer& w, const Register& r, DType dtype) {
  return dtype == boolean ? w.compare("ne", r, literal({u8, 0}, r.width)) : r;
}

/// Interleaves the halves of each segment until its square is transposed. Each shuffle is one instruction anywhere.
void transpose_segments(Writer& w, std::vector<Register>& vectors) {
  const auto count = static_cast<int>(vectors.size());
  const int width = vectors[0].width;
  for (int round = 1; round < count; round *= 2) {
    vectors = mapped(range(0, count), [&](int v) {
      const auto pick = [&](int i) { return i % 2 * width + i / count * count + (v % 2 * count + i % count) / 2; };
      return w.shuffle(vectors[v / 2], vectors[(v + count) / 2], mapped(range(0, width), pick));
    });
  }
}

/// Swaps the number of each vector with the low bits of each element's position, which is its own inverse. Each stage
/// swaps one bit, and is one cheap shuffle for each vector on every instruction set.
void transpose(Writer& w, std::vector<Register>& vectors) {
  if (std::ssize(vectors) * size_of(vectors[0].dtype) == kSegmentBytes) return transpose_segments(w, vectors);
  const int width = vectors[0].width;
  for (int bit = 1; bit < std::ssize(vectors); bit *= 2) {
    std::vector<int> low(width);
    std::vector<int> high(width);
    for (int i = 0; i < width; ++i) {
      low[i] = (i & bit) != 0 ? width + i - bit : i;
      high[i] = (i & bit) != 0 ? width + i : i + bit;
    }
    for (int v = 0; v < std::ssize(vectors); ++v) {
      if ((v & bit) != 0) continue;
      const Register a = vectors[v];
      vectors[v] = w.shuffle(a, vectors[v + bit], low);
      vectors[v + bit] = w.shuffle(a, vectors[v + bit], high);
    }
  }
}

/// An element of a vector.
struct Element {
  Register vector;
  int position;
};

/// For each lane, where its element of each column lies once the columns are transposed.
std::vector<std::vector<Element>> transpose_to_rows(Writer& w, std::span<const Register> columns) {
  const int width = columns[0].width;
  const int piece = longest_run(w, columns[0].dtype, width);
  const int run = padded_width(static_cast<int>(columns.size()));
  std::vector<std::vector<Element>> rows(width);
  for (int first = 0; first < width; first += piece) {
    std::vector<Register> vectors(run, {"poison", in_memory(columns[0].dtype), piece});
    for (std::size_t c = 0; c < columns.size(); ++c) vectors[c] = w.slice(to_memory(w, columns[c]), first, piece);
    transpose(w, vectors);
    for (int lane = 0; lane < std::min(piece, width - first); ++lane) {
      for (int c = 0; c < std::ssize(columns); ++c)
        rows[first + lane].push_back({vectors[lane % run], lane / run * run + c});
    }
  }
  return rows;
}

/// A vector of `elements`, whose sources have one width, no less than their number.
Register assemble(Writer& w, std::span<const Element> elements) {
  const auto count = static_cast<int>(elements.size());
  const int width = elements[0].vector.width;
  Register result = elements[0].vector;
  std::vector<int> picks(width, -1);
  const auto take_from = [&](const Register& source, int base) {
    for (int i = 0; i < count; ++i)
      picks[i] = elements[i].vector.name == source.name ? base + elements[i].position : picks[i];
  };
  take_from(result, 0);
  for (int i = 0; i < count; ++i) {
    if (picks[i] >= 0) continue;
    take_from(elements[i].vector, width);
    result = w.shuffle(result, elements[i].vector, picks);
    for (int j = 0; j < count; ++j) picks[j] = picks[j] >= 0 ? j : -1;
  }
  picks.resize(count);
  return w.shuffle(result, {"poison", result.dtype, width}, picks);
}

}  // namespace

std::string at_byte(const std::string& base, const std::string& offset) {
  return fmt::format("getelementptr i8, ptr {}, i64 {}", base, offset);
}

std::string write_address(Writer& w, DType dtype, const std::string& base, const std::string& offset) {
  if (offset == "0") return base;
  return w.pointer(fmt::format("getelementptr {}, ptr {}, i64 {}", type_name(in_memory(dtype)), base, offset));
}

Register write_load(Writer& w, DType dtype, int width, const std::string& address) {
  w.count_access();
  const std::string instruction = fmt::format("load {}, ptr {}, align 1", type_name(in_memory(dtype), width), address);
  return from_memory(w, w.value(in_memory(dtype), width, instruction), dtype);
}

Register write_masked_load(Writer& w, DType dtype, const std::string& address, const Register& mask) {
  Register result{"zeroinitializer", in_memory(dtype), mask.width};
  result.name = w.call(result.type(), fmt::format("llvm.masked.load.{}.p0", result.mangled()),
                       {{"ptr", address}, {"i32", "1"}, {mask.type(), mask.name}, {result.type(), result.name}});
  return from_memory(w, result, dtype);
}

void write_store(Writer& w, const Register& value, const std::string& address) {
  w.count_access();
  w.line(fmt::format("store {}, ptr {}, align 1", to_memory(w, value).typed(), address));
}

int longest_run(const Writer& w, DType dtype, int width) {
  return std::min(w.machine.target.vector_bytes / size_of(dtype), padded_width(width));
}

std::vector<Register> write_run_load(Writer& w, DType dtype, int width, int run, const LaneAddress& address) {
  const int piece = longest_run(w, dtype, width);
  const int padded = padded_width(run);
  std::vector<std::vector<Register>> pieces(run);
  for (int first = 0; first < width; first += piece) {
    std::vector<Register> vectors;
    for (int v = 0; v < padded; ++v) {
      std::vector<Register> rows;
      for (int lane = first + v; lane < first + piece; lane += padded) {
        rows.push_back(lane < width ? w.slice(write_load(w, in_memory(dtype), run, address(lane)), 0, padded)
                                    : Register{"poison", in_memory(dtype), padded});
      }
      vectors.push_back(w.concatenate(std::move(rows)));
    }
    transpose(w, vectors);
    for (int c = 0; c < run; ++c) pieces[c].push_back(vectors[c]);
  }
  std::vector<Register> columns;
  columns.reserve(run);
  for (std::vector<Register>& parts : pieces)
    columns.push_back(from_memory(w, w.slice(w.concatenate(std::move(parts)), 0, width), dtype));
  return columns;
}

void write_run_store(Writer& w, std::span<const Register> columns, const LaneAddress& address) {
  const std::vector<std::vector<Element>> rows = transpose_to_rows(w, columns);
  for (int lane = 0; lane < std::ssize(rows); ++lane) {
    const Register row = assemble(w, rows[lane]);
    write_store(w, row, address(lane));
  }
}

std::vector<Register> write_pairs_load(Writer& w, DType dtype, int width, const std::string& address) {
  const Register both = write_load(w, dtype, 2 * width, address);
  return mapped(range(0, 2), [&](int part) {
    return w.shuffle(both, both, mapped(range(0, width), [&](int lane) { return 2 * lane + part; }));
  });
}

void write_pairs_store(Writer& w, std::span<const Register> columns, const std::string& address) {
  const int width = columns[0].width;
  const std::vector<int> picks = mapped(range(0, 2 * width), [&](int i) { return i % 2 * width + i / 2; });
  write_store(w, w.shuffle(columns[0], columns[1], picks), address);
}

bool can_stream(const Register& column) {
  return std::has_single_bit(static_cast<unsigned>(column.width)) &&
         column.width * size_of(column.dtype) >= kStreamingAlignment;
}

void write_streaming_store(Writer& w, std::span<const Register> columns, const std::string& address) {
  const int width = columns[0].width;
  const auto piece = static_cast<std::size_t>(longest_run(w, columns[0].dtype, width));
  std::vector<Element> elements(columns.size() * width);
  for (std::size_t first = 0; first < columns.size(); first += piece) {
    const auto rows = transpose_to_rows(w, columns.subspan(first, std::min(piece, columns.size() - first)));
    for (std::size_t lane = 0; lane < rows.size(); ++lane)
      std::ranges::copy(rows[lane], &elements[lane * columns.size() + first]);
  }
  std::vector<Register> vectors;
  for (std::size_t first = 0; first < elements.size(); first += piece)
    vectors.push_back(assemble(w, {&elements[first], piece}));

  const Register bits = w.value(i64, 1, fmt::format("ptrtoint ptr {} to i64", address));
  const Register excess = w.binary("and", bits, literal({i64, kStreamingAlignment - 1}));
  const std::string aligned = w.new_name();
  const std::string unaligned = w.new_name();
  const std::string done = w.new_name();
  w.line(
      fmt::format("br {}, label {}, label {}", w.compare("eq", excess, literal({i64, 0})).typed(), aligned, unaligned));
  for (const std::string& path : {aligned, unaligned}) {
    w.label(path);
    const std::string mode = path == aligned ? fmt::format("{}, !nontemporal !{{i32 1}}", kStreamingAlignment) : "1";
    for (std::size_t v = 0; v < vectors.size(); ++v) {
      const std::string place = write_address(w, vectors[v].dtype, address, std::to_string(v * piece));
      w.line(fmt::format("store {}, ptr {}, align {}", vectors[v].typed(), place, mode));
    }
    w.line("br label " + done);
  }
  w.label(done);
}

}  // namespace cotan::cpu
