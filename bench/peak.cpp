// The rate of multiply-adds that depend on nothing in memory, which no product can pass.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "benchmarks.h"
#include "timing.h"

namespace bench {
namespace {

constexpr int kSteps = 100'000;
constexpr int kChains = 12;

#ifdef __x86_64__
// NOLINTBEGIN(hicpp-no-assembler): a compiler would simplify anything else.
#define COTAN_CHAINS(reg)                                                                                            \
  for (int step = 0; step < kSteps; ++step) {                                                                        \
    asm volatile(".irp i,0,1,2,3,4,5,6,7,8,9,10,11\n vfmadd231ps %%" reg "15, %%" reg "15, %%" reg "\\i\n .endr" :); \
  }

/// The registers start as zeros, since a subnormal could slow them, and the caller keeps nothing in them.
[[gnu::noinline]] void spin(bool is_wide) {
  asm volatile("vzeroall" ::
                   : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                     "xmm12", "xmm13", "xmm14", "xmm15");
  if (is_wide) {
    COTAN_CHAINS("zmm")
  } else {
    COTAN_CHAINS("ymm")
  }
  asm volatile("vzeroupper");
}
// NOLINTEND(hicpp-no-assembler)
#endif

}  // namespace

void peak(double seconds) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) {
    const bool is_wide = __builtin_cpu_supports("avx512f");
    double fastest = 1;
    for (double spent = 0; spent < seconds;) {
      const double time = time_of([&] { spin(is_wide); }, 1);
      fastest = std::min(fastest, time);
      spent += time;
    }
    fmt::print("{:.1f}\n", 2e-9 * (is_wide ? 16 : 8) * kChains * kSteps / fastest);
    return;
  }
#endif
  throw std::runtime_error("the peak can be measured only on x86-64 with FMA");
}

}  // namespace bench
