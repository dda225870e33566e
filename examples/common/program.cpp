#include "common/program.h"

#include <cotan/error.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "files/text.h"

namespace common {
namespace {

template <class T>
void add(CLI::App& app, const Option& option, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    app.add_flag(option.name, value, option.help);
  } else {
    CLI::Option* added = app.add_option(option.name, value, option.help)->required(!option.name.starts_with('-'));
    if (value != T()) added->capture_default_str();
    if constexpr (std::is_arithmetic_v<T>) {
      added->check(CLI::Range(static_cast<T>(option.least), static_cast<T>(option.most)).description(""));
    }
  }
}

[[noreturn]] void refuse(const std::string& path, std::string_view verb) {
  throw files::BadFile(fmt::format("{}: cannot {} it: {}", path, verb, std::generic_category().message(errno)));
}

}  // namespace

int run_program(int argc, char** argv, const Usage& usage, const std::function<int()>& body) {
  const auto fail = [&](const std::exception& error, int code) {
    std::cerr << usage.name << ": " << error.what() << '\n';
    return code;
  };
  CLI::App app(usage.description, usage.name);
  try {
    for (const Option& option : usage.options) std::visit([&](auto* value) { add(app, option, *value); }, option.value);
    app.parse(argc, argv);
    std::setvbuf(stdout, nullptr, _IONBF, 0);  // Progress shows at once, through a pipe too.
    return body();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const files::BadFile& error) {
    return fail(error, 1);
  } catch (const cotan::Error& error) {  // The programs are fixed, so what does not fit them came from a file.
    return fail(error, 1);
  } catch (const BadUsage& error) {
    return fail(error, 2);
  } catch (const std::exception& error) {
    return fail(error, 3);
  }
}

std::string read_file(const std::string& path) {
  if (std::filesystem::is_directory(path)) throw files::BadFile(path + ": it is a folder");
  const std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, "read");
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

void write_file(const std::string& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) refuse(path, "write");
}

}  // namespace common
