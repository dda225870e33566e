#include "fuzz/readers.h"

#include <cotan/cotan.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "adbench/problems.h"
#include "base/lists.h"
#include "files/text.h"
#include "mixture/table.h"
#include "stablehlo/stablehlo.h"
#include "support/op_cases.h"

namespace cotan::test {
namespace {

using Samples = std::vector<std::string>;

class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::remove(path.c_str()); }

  const std::string& holding(const std::string& bytes) const {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }
  std::string contents() const {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  const std::string path = std::filesystem::temp_directory_path() / fmt::format("cotan-fuzz-{}", getpid());
};

Arrays sample_arrays() { return {arange(6.0), ones({2, 0, 3}, i16), array(true), eye(2, 2, 0, bf16), ones({2}, c64)}; }

/// Reading every element shows whether the header has promised more than the file holds.
void touch(const Array& x) { copy(x); }

Samples saved(const std::function<void(const std::string&, const Array&)>& save) {
  return mapped(sample_arrays(), [&](const Array& x) {
    const Scratch file;
    save(file.path, x);
    return file.contents();
  });
}

Reader stablehlo_reader() {
  const auto samples = [] {
    return mapped(op_cases(f32), [](const OpCase& each) { return stablehlo::export_graph(each.graph()); });
  };
  return {"stablehlo", samples, [](const std::string& text) { verify(stablehlo::import_graph(text, "text")); }};
}

Reader npy_reader() {
  return {"npy", [] { return saved([](const std::string& path, const Array& x) { save_npy(path, x); }); },
          [](const std::string& bytes) { touch(load_npy(Scratch().holding(bytes))); }};
}

Reader safetensors_reader() {
  const auto save = [](const std::string& path, const Array& x) {
    save_safetensors(path, {{"a", x}, {"b", arange(2)}}, {{"step", "1"}});
  };
  return {"safetensors", [=] { return saved(save); },
          [](const std::string& bytes) {
            const Scratch file;
            for (const auto& [name, x] : load_safetensors(file.holding(bytes)).arrays) touch(x);
          }};
}

/// After the subscripts come the shapes: each a line, with a digit for each extent.
void read_einsum(const std::string& text) {
  const std::size_t end = std::min(text.find('\n'), text.size());
  std::vector<Shape> shapes;
  for (const unsigned char c : text.substr(end)) {
    if (c == '\n') {
      shapes.emplace_back();
    } else {
      shapes.back().push_back(c % 4);
    }
  }
  // Larger ones only make the search and the arrays slow.
  if (shapes.size() > 8 || text.size() - end > 20) throw Error("too large");
  to_string(einsum_path(text.substr(0, end), shapes));
  const Arrays operands = mapped(shapes, [](const Shape& shape) { return broadcast_to(1.0, shape); });
  cotan::trace([&](const Arrays& x) { return einsum(text.substr(0, end), x); }, operands);
}

Reader einsum_reader() {
  const auto samples = [] {
    return Samples{"ab,bc->ac\n23\n32", "ii\n33", "...ab, b...->a...\n223\n31", "[left,1],[1,r],[r]->[left]\n23\n32\n2",
                   "->\n"};
  };
  return {"einsum", samples, read_einsum};
}

/// The first byte picks the format.
Reader adbench_reader() {
  const auto ones = [](int count) { return listed(range(0, count), " ", [](int) { return "1.5"; }); };
  const auto samples = [=] {
    return Samples{"02 1 2\n" + ones(10) + "\n1 0\n", "11 1 1\n" + ones(17), "21 2 1\n" + ones(15)};
  };
  return {"adbench", samples, [](const std::string& bytes) {
            constexpr std::array kFormats{adbench::read_gmm, adbench::read_ba, adbench::read_lstm};
            const std::size_t format = static_cast<unsigned char>(bytes.c_str()[0]) % kFormats.size();
            kFormats.at(format)(Scratch().holding(bytes.substr(bytes.empty() ? 0 : 1)));
          }};
}

Reader csv_reader() {
  const auto samples = [] {
    return Samples{"x,y\n1,2\n3.5,4e1\n", "Title\r\n\r\n\"a b\";c;name\r\n1,5;2;p\r\n3,5;4;q\r\n",
                   "\xef\xbb\xbf# note\n1\t2\n3\t4"};
  };
  return {"csv", samples, [](const std::string& bytes) { mixture::read_table(files::decode("table", bytes)); }};
}

}  // namespace

bool Reader::accepts(const std::string& bytes) const {
  try {
    read(bytes);
    return true;
  } catch (const Error&) {
    return false;
  } catch (const files::BadFile&) {
    return false;
  }
}

const std::vector<Reader>& readers() {
  static const std::vector<Reader> all{stablehlo_reader(), npy_reader(),     safetensors_reader(),
                                       einsum_reader(),    adbench_reader(), csv_reader()};
  return all;
}

}  // namespace cotan::test
