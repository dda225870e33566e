// Running with no memory at all to spare. tests/python/test_limits.py has the cases that Python can set up.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/arrays.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define COTAN_SANITIZED
#endif
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define COTAN_SANITIZED
#endif

namespace cotan::test {
namespace {

/// Leaves malloc with nothing to give, for the rest of the process.
void use_up_memory() {
  const rlimit nothing{0, RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &nothing);
  // Malloc keeps freed blocks in lists by size.
  for (std::size_t bytes = 1 << 20; bytes > 0; bytes -= bytes > 1024 ? bytes / 2 : 8) {
    while (std::malloc(bytes) != nullptr) continue;  // NOLINT(clang-analyzer-unix.Malloc)
  }
}

TEST(Exhaustion, LeavesAWarmProgramRunningOnTheOneThreadThatItHas) {
#ifdef COTAN_SANITIZED
  GTEST_SKIP() << "a sanitizer cannot work under a limit on the address space";
#endif
  const Arrays inputs{random_array({1 << 18}, 1)};
  const Executable executable = compile(trace([](const Array& x) { return sin(x); }, inputs[0]), {.threads = 2});
  ASSERT_NE(executable.loops().find("threads"), std::string::npos);
  const Arrays expected = executable(inputs[0]);
  const Arrays outputs{copy(inputs[0])};

  // A child has no pool yet.
  const pid_t child = fork();
  if (child == 0) {
    use_up_memory();
    executable.run(inputs, outputs);
    _exit(std::ranges::equal(outputs[0].data<double>(), expected[0].data<double>()) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace cotan::test
