#include "command.h"

#include <cotan/error.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "verbs.h"

namespace command {
namespace {

void perform(const Options& options) {
  switch (options.verb) {
    case Verb::run: run(options); break;
    case Verb::check: check(options); break;
    case Verb::bench: bench(options); break;
    case Verb::show: show(options); break;
    case Verb::emit: emit(options); break;
    case Verb::einsum: einsum(options); break;
    case Verb::backends: backends();
  }
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

int report(int status, const char* message) {
  std::fflush(stdout);
  std::fprintf(stderr, "cotan: %s\n", message);
  if (status == kOurBug) std::fputs("This is a bug in Cotan. Please report it, with the program.\n", stderr);
  return status;
}

}  // namespace

int run_command(int argc, const char* const* argv) try {
  // A limit on the size of files should end in a message, with no temporary file left behind.
  std::signal(SIGXFSZ, SIG_IGN);
  const auto parsed = parse_arguments(argc, argv);
  if (const int* const status = std::get_if<int>(&parsed)) return *status;
  perform(std::get<Options>(parsed));
  return kDone;
} catch (const cotan::Error& error) {
  return report(kRefused, error.what());
} catch (const std::system_error& error) {
  return report(kRefused, error.what());
} catch (const std::bad_alloc&) {
  return report(kRefused, "out of memory");
} catch (const std::exception& error) {
  return report(kOurBug, error.what());
}

}  // namespace command
