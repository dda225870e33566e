// The words of CUDA, HIP and Metal, in plain C++. The emulator puts it ahead of the source, and defines the language.
#pragma once

#include "hooks.h"

extern "C" {
EmulatorHooks* hooks;
alignas(16) unsigned char shared[kEmulatedSharedBytes];
}

namespace shim {

template <class T>
struct Plain {
  using type = T;
};
template <class T>
struct Plain<T&> {
  using type = T;
};

template <unsigned... Positions>
struct Caller {
  template <class... Parameters>
  static void call(void (*kernel)(Parameters...), void** arguments) {
    if constexpr (sizeof...(Positions) < sizeof...(Parameters)) {
      Caller<Positions..., sizeof...(Positions)>::call(kernel, arguments);
    } else {
      kernel(*static_cast<typename Plain<Parameters>::type*>(arguments[Positions])...);
    }
  }
};

inline unsigned shuffle_down(unsigned value, unsigned distance) {
  const unsigned lane = hooks->thread % hooks->wave;
  return hooks->shuffle(value, lane + distance < hooks->wave ? lane + distance : lane);
}

template <class... Operands>
void ptx(const char* text, Operands&... operands) {
  void* addresses[] = {&operands...};
  hooks->ptx(text, addresses);
}

#ifdef EMULATE_METAL
template <class... Parameters>
void call(void (*kernel)(Parameters...), void** given) {
  constexpr unsigned kGiven = sizeof...(Parameters) - 3;
  static_assert(kGiven <= 31, "Metal has 31 places for buffers");
  unsigned char* memory = shared;
  unsigned block = hooks->block;
  unsigned thread = hooks->thread;
  void* arguments[kGiven + 3] = {};
  for (unsigned i = 0; i < kGiven; ++i) arguments[i] = given[i];
  arguments[kGiven] = &memory;
  arguments[kGiven + 1] = &block;
  arguments[kGiven + 2] = &thread;
  Caller<>::call(kernel, arguments);
}
#else
template <class Kernel>
void call(Kernel kernel, void** arguments) {
  Caller<>::call(kernel, arguments);
}
#endif

}  // namespace shim

#ifdef EMULATE_CUDA
#define __global__
#define __device__
#define __shared__
#define __noinline__
#define __launch_bounds__(threads)
#define __align__(bytes)
#define __syncthreads() hooks->barrier()
#define __shfl_down_sync(mask, value, distance) shim::shuffle_down(value, distance)
struct Dimensions {
  unsigned x;
};
#define blockIdx (Dimensions{hooks->block})
#define threadIdx (Dimensions{hooks->thread})
extern "C" {
void* memcpy(void*, const void*, decltype(sizeof 0));
float fmaf(float, float, float), sqrtf(float), floorf(float), ceilf(float), rintf(float), fabsf(float);
double fma(double, double, double), sqrt(double), floor(double), ceil(double), rint(double), fabs(double);
}
#endif

#ifdef EMULATE_HIP
#define amdgpu_flat_work_group_size(least, most) unused
#define __builtin_amdgcn_workgroup_id_x() hooks->block
#define __builtin_amdgcn_workitem_id_x() hooks->thread
#define __builtin_amdgcn_fence(order, scope)
#define __builtin_amdgcn_s_barrier() hooks->barrier()
// The address is in bytes, and wraps around the wave.
#define __builtin_amdgcn_ds_bpermute(address, value) hooks->shuffle(value, (address) / 4 % hooks->wave)
#endif

#ifdef EMULATE_METAL
#define kernel
#define device
#define threadgroup
#define constant const
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
using half = _Float16;
template <class To, class From>
To as_type(From x) {
  return __builtin_bit_cast(To, x);
}

namespace metal {
namespace mem_flags {
constexpr int mem_threadgroup = 1;
constexpr int mem_device = 2;
}  // namespace mem_flags
inline void threadgroup_barrier(int /*flags*/) { hooks->barrier(); }
inline uint simd_shuffle_down(uint value, ushort distance) { return shim::shuffle_down(value, distance); }

namespace precise {
inline float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float sqrt(float x) { return __builtin_sqrtf(x); }
inline float floor(float x) { return __builtin_floorf(x); }
inline float ceil(float x) { return __builtin_ceilf(x); }
inline float rint(float x) { return __builtin_rintf(x); }
inline float fabs(float x) { return __builtin_fabsf(x); }
}  // namespace precise
}  // namespace metal
#define double Metal has no double
#endif
