#include "inputs.h"

#include <cotan/creation.h>
#include <cotan/elementwise.h>
#include <cotan/error.h>
#include <cotan/gradients.h>
#include <cotan/io.h>
#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <complex>
#include <random>

namespace command {
namespace {

/// An array and the place that it came from.
struct Input {
  std::string source;
  ct::Array array;

  ct::ArrayType type() const { return {array.dtype(), array.shape()}; }
};

/// The first few of `count` items.
std::string abridged(std::size_t count, const std::function<std::string(std::size_t)>& item) {
  constexpr std::size_t kMostListed = 12;
  std::string text;
  for (std::size_t i = 0; i < std::min(count, kMostListed); ++i) text.append(i > 0 ? ", " : "") += item(i);
  return count > kMostListed ? text + ", ..." : text;
}

/// Other names are refused, since any order for them would be a guess.
void add_members(const std::string& path, ct::NamedArrays members, std::vector<Input>& inputs) {
  for (std::size_t i = 0; !members.empty(); ++i) {
    const auto member = members.extract(fmt::format("arr_{}", i));
    if (member.empty()) {
      std::string others = abridged(members.size(), [&](auto n) { return std::next(members.begin(), n)->first; });
      std::ranges::replace_if(others, [](unsigned char c) { return c < ' '; }, '?');
      throw ct::Error(
          fmt::format("{}: it has {} but no arr_{}; arguments are named arr_0, arr_1, ..., as "
                      "numpy.savez(file, a, b) names them",
                      path, others, i));
    }
    inputs.push_back({fmt::format("{} of {}", member.key(), path), member.mapped()});
  }
}

std::vector<Input> read_files(const std::vector<std::string>& paths) {
  std::vector<Input> inputs;
  for (const std::string& path : paths) {
    switch (format_of(path, Format::npy)) {
      case Format::npy: inputs.push_back({path, ct::load_npy(path, kNowhere)}); break;
      case Format::npz: add_members(path, ct::load_npz(path, kNowhere), inputs); break;
      case Format::safetensors: add_members(path, ct::load_safetensors(path, kNowhere).arrays, inputs);
    }
  }
  return inputs;
}

[[noreturn]] void refuse_count(const std::string& program, const std::vector<ct::ArrayType>& wanted,
                               const std::vector<Input>& given) {
  std::string message =
      fmt::format("{} takes {}, but got {}", program, counted(wanted.size(), "argument"), given.size());
  if (!wanted.empty()) message += "\n  takes: " + abridged(wanted.size(), [&](auto i) { return to_string(wanted[i]); });
  if (!given.empty()) {
    message += "\n  got:   " + abridged(given.size(), [&](auto i) {
                 return fmt::format("{} ({})", to_string(given[i].type()), given[i].source);
               });
  }
  throw ct::Error(message);
}

/// Floats, and the parts of complex numbers, lie between -1 and 1. Integers are small, as they may be indices or
/// counts.
ct::Array seeded(const ct::ArrayType& type, std::mt19937_64& random) {
  std::size_t size = 1;
  for (const std::int64_t extent : type.shape) size *= extent;
  const auto real = [&] { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; };
  const auto filled = [&](const auto& draw) {
    std::vector<decltype(draw())> values(std::max<std::size_t>(size, 1));
    std::ranges::generate(values, draw);
    return ct::copy(ct::astype(ct::view(values.data(), type.shape), type.dtype));
  };
  switch (type.dtype) {
    case ct::boolean: return filled([&] { return static_cast<std::uint8_t>(random() % 2); });
    case ct::f16:
    case ct::bf16:
    case ct::f32:
    case ct::f64: return filled(real);
    case ct::c64:
    case ct::c128: return filled([&] { return std::complex<double>{real(), real()}; });
    default: return filled([&] { return static_cast<std::uint8_t>(random() % 8); });
  }
}

}  // namespace

ct::Program load_program(const Options& options) {
  ct::Program program = ct::load_stablehlo(options.program, kNowhere);
  if (options.grad.empty()) return program;
  try {
    return ct::with_gradients(program, options.grad, kNowhere);
  } catch (const ct::Error& error) {
    const std::string_view message = error.what();
    throw ct::Error(fmt::format("{}: --grad{}", options.program, message.substr(message.find(':'))));
  }
}

ct::CompileOptions compile_options(const Options& options) {
  ct::CompileOptions chosen{.threads = options.threads,
                            .cpu = options.cpu,
                            .numerics = options.fast ? ct::Numerics::Fast : ct::Numerics::Exact,
                            .use_blas = !options.no_blas,
                            .allow_tf32 = options.tf32};
  if (!options.backend.empty()) chosen.backend = options.backend;
  return chosen;
}

ct::Arrays load_inputs(const ct::Program& program, const Options& options) {
  const std::vector<ct::ArrayType> wanted = program.input_types();
  const std::vector<Input> given = read_files(options.inputs);
  if (given.size() != wanted.size()) refuse_count(options.program, wanted, given);
  ct::Arrays arrays;
  for (const Input& input : given) {
    const std::size_t position = arrays.size();
    if (input.type() != wanted[position]) {
      throw ct::Error(fmt::format("{} is {}, but argument {} of {} is {}", input.source, to_string(input.type()),
                                  position, options.program, to_string(wanted[position])));
    }
    arrays.push_back(input.array);
  }
  return arrays;
}

ct::Arrays load_or_seed_inputs(const ct::Program& program, const Options& options) {
  const std::vector<ct::ArrayType> wanted = program.input_types();
  if (!options.inputs.empty() || wanted.empty()) return load_inputs(program, options);
  fmt::print(stderr, "cotan: no inputs were given, so seeded ones are used: floats from -1 to 1, integers 0 to 7\n");
  std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed): every run should see the same inputs.
  ct::Arrays arrays;
  for (const ct::ArrayType& type : wanted) arrays.push_back(seeded(type, random));
  return arrays;
}

ct::Arrays load_arrays(const std::vector<std::string>& paths) {
  ct::Arrays arrays;
  for (const Input& input : read_files(paths)) arrays.push_back(input.array);
  return arrays;
}

Format format_of(const std::string& path, Format otherwise) {
  const auto ends_with = [&](const std::string& suffix) {
    return path.size() >= suffix.size() && strcasecmp(path.c_str() + path.size() - suffix.size(), suffix.c_str()) == 0;
  };
  if (ends_with(".npy")) return Format::npy;
  if (ends_with(".npz")) return Format::npz;
  return ends_with(".safetensors") ? Format::safetensors : otherwise;
}

void save(const ct::Arrays& results, const std::string& path, Format format) {
  if (format == Format::npy) return ct::save_npy(path, results[0], kNowhere);
  if (format == Format::npz) return ct::save_npz(path, results, ct::Compression::none, kNowhere);
  ct::NamedArrays named;
  for (const ct::Array& result : results) named.emplace(fmt::format("arr_{}", named.size()), result);
  ct::save_safetensors(path, named, {}, kNowhere);
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace command
