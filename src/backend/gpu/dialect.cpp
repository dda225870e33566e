#include "backend/gpu/dialect.h"

#include "base/check.h"

namespace cotan::gpu {
namespace {

Dialect cuda() {
  return {
      .name = "cuda",
      .options = {"--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true", "--std=c++17"},
      .prelude = R"(typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef float f32;
template <class To, class From> __device__ inline To with_bits(From x) { To y; memcpy(&y, &x, sizeof y); return y; }
__device__ inline f32 from_f16(u16 x) { f32 y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y; }
__device__ inline u16 to_f16(f32 x) { u16 y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y; }
)",
      .doubles = "typedef double f64;\n",
      .kernel = R"(extern "C" __global__ void __launch_bounds__({threads}) {name}({parameters}))",
      .function = "__device__ __noinline__ ",
      .unaliased = " __restrict__",
      .pointer = "{declaration}",
      .number = "i64 {name}",
      .shared = "extern __shared__ __align__(16) u8 shared[];",
      .block_id = "blockIdx.x",
      .thread_id = "threadIdx.x",
      .barrier = "__syncthreads();",
      .shuffle = "__shfl_down_sync(0xffffffffu, {0}, {1})",
      .bitcast = "with_bits<{0}>({1})",
      .math = "{0}{1}",
      .from_f16 = "from_f16({})",
      .to_f16 = "to_f16({})",
      .matrix_unit =
          R"(__device__ inline void multiply_{type}(f32& c0, f32& c1, f32& c2, f32& c3, u32 a0, u32 a1, u32 a2, u32 a3, u32 b0, u32 b1) {{
  asm volatile("mma.sync.aligned.m16n8k{depth}.row.col.f32.{type}.{type}.f32 {{%0, %1, %2, %3}}, {{%4, %5, %6, %7}}, {{%8, %9}}, {{%0, %1, %2, %3}};"
      : "+f"(c0), "+f"(c1), "+f"(c2), "+f"(c3) : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}}
)"};
}

/// In the compiler's own words, so that it needs no header. It rounds to f16 in integers, because the compiler would
/// fuse that rounding with the operation before it.
Dialect hip() {
  return {
      .name = "hip",
      .options = {"-ffp-contract=off", "-fno-gpu-flush-denormals-to-zero", "-fhip-fp32-correctly-rounded-divide-sqrt",
                  "-O3"},
      .prelude = R"(#pragma clang fp contract(off)
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long long u64;
typedef float f32;
__attribute__((device, always_inline)) inline void meet() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
)",
      .doubles = "typedef double f64;\n",
      .kernel =
          R"(extern "C" __attribute__((global, amdgpu_flat_work_group_size({threads}, {threads}))) void {name}({parameters}))",
      .function = "__attribute__((device, noinline)) ",
      .unaliased = " __restrict__",
      .pointer = "{declaration}",
      .number = "i64 {name}",
      .shared = "extern __attribute__((shared, aligned(16))) u8 shared[];",
      .block_id = "__builtin_amdgcn_workgroup_id_x()",
      .thread_id = "__builtin_amdgcn_workitem_id_x()",
      .barrier = "meet();",
      .shuffle = "(u32)__builtin_amdgcn_ds_bpermute((tid + {1}) * 4, (i32){0})",
      .bitcast = "__builtin_bit_cast({0}, {1})",
      .math = "__builtin_{0}{1}",
      .from_f16 = "(f32)__builtin_bit_cast(_Float16, {})"};
}

/// Version 1.2, with no extension but that for f64.
Dialect opencl() {
  return {.name = "opencl",
          .options = {"-cl-fp32-correctly-rounded-divide-sqrt"},
          .prelude = R"(#pragma OPENCL FP_CONTRACT OFF
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
#define as_i8 as_char
#define as_i16 as_short
#define as_i32 as_int
#define as_i64 as_long
#define as_u8 as_uchar
#define as_u16 as_ushort
#define as_u32 as_uint
#define as_u64 as_ulong
#define as_f32 as_float
)",
          .doubles = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double f64;\n#define as_f64 as_double\n",
          .kernel = "__kernel __attribute__((reqd_work_group_size({threads}, 1, 1))) void {name}({parameters})",
          .function = "__attribute__((noinline)) ",
          .global_space = "__global ",
          .shared_space = "__local ",
          .unaliased = " restrict",
          .pointer = "{declaration}",
          .number = "i64 {name}",
          .shared = "__local uint4 words[{}]; __local u8* const shared = (__local u8*)words;",
          .block_id = "get_group_id(0)",
          .thread_id = "get_local_id(0)",
          .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
          .hoists_barriers = true,
          .bitcast = "as_{0}({1})",
          .math = "{0}"};
}

Dialect metal() {
  return {.name = "metal",
          .options = {"-fno-fast-math", "-ffp-contract=off"},
          .prelude = R"(#include <metal_stdlib>
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
)",
          .kernel =
              "[[max_total_threads_per_threadgroup({threads})]] kernel void {name}({parameters}, "
              "threadgroup u8* shared [[threadgroup(0)]], u32 block_id [[threadgroup_position_in_grid]], "
              "u32 thread_id [[thread_position_in_threadgroup]])",
          .function = "__attribute__((noinline)) static ",
          .global_space = "device ",
          .shared_space = "threadgroup ",
          .pointer = "{declaration} [[buffer({position})]]",
          .number = "constant i64& {name} [[buffer({position})]]",
          .block_id = "block_id",
          .thread_id = "thread_id",
          .barrier = "metal::threadgroup_barrier(metal::mem_flags::mem_threadgroup | metal::mem_flags::mem_device);",
          .shuffle = "metal::simd_shuffle_down({0}, (u16){1})",
          .bitcast = "as_type<{0}>({1})",
          .math = "metal::precise::{0}",
          .from_f16 = "(f32)as_type<half>({})",
          .to_f16 = "as_type<u16>((half){})"};
}

}  // namespace

const Dialect& dialect_named(std::string_view name) {
  static const std::vector<Dialect> all{cuda(), hip(), opencl(), metal()};
  for (const Dialect& dialect : all) {
    if (dialect.name == name) return dialect;
  }
  fail("there is no GPU language \"{}\"; the languages are cuda, hip, metal and opencl", name);
}

}  // namespace cotan::gpu
