#include "common/program.h"

#include <cotan/error.h>

#include <CLI/CLI.hpp>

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
  } catch (const std::bad_alloc&) {
    return fail(std::runtime_error("out of memory"), 1);
  } catch (const BadUsage& error) {
    return fail(error, 2);
  } catch (const std::exception& error) {
    return fail(error, 3);
  }
}

}  // namespace common
