// The parts of CUDA and HIP that Cotan calls. The two differ in little but their names, and a test holds each line to
// the vendors' headers.
#pragma once

#include <cstddef>

// Each list of functions is X(ours, CUDA's, HIP's, type). A status is an int, and every handle or address a void*.

#define COTAN_DRIVER_FUNCTIONS(X)                                                                            \
  X(init, cuInit, hipInit, int(unsigned))                                                                    \
  X(version, cuDriverGetVersion, hipRuntimeGetVersion, int(int*))                                            \
  X(count, cuDeviceGetCount, hipGetDeviceCount, int(int*))                                                   \
  X(device, cuDeviceGet, hipDeviceGet, int(int*, int))                                                       \
  X(name, cuDeviceGetName, hipDeviceGetName, int(char*, int, int))                                           \
  X(attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, int(int*, int, int))                             \
  X(allocate, cuMemAlloc_v2, hipMalloc, int(void**, std::size_t))                                            \
  X(free, cuMemFree_v2, hipFree, int(void*))                                                                 \
  X(pointer_attribute, cuPointerGetAttribute, hipPointerGetAttribute, int(void*, int, void*))                \
  X(upload, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, int(void*, const void*, std::size_t, void*))           \
  X(download, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, int(void*, void*, std::size_t, void*))               \
  X(create_stream, cuStreamCreate, hipStreamCreateWithFlags, int(void**, unsigned))                          \
  X(finish, cuStreamSynchronize, hipStreamSynchronize, int(void*))                                           \
  X(destroy_stream, cuStreamDestroy_v2, hipStreamDestroy, int(void*))                                        \
  X(load, cuModuleLoadData, hipModuleLoadData, int(void**, const void*))                                     \
  X(unload, cuModuleUnload, hipModuleUnload, int(void*))                                                     \
  X(function, cuModuleGetFunction, hipModuleGetFunction, int(void**, void*, const char*))                    \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel,                                                           \
    int(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**)) \
  X(create_event, cuEventCreate, hipEventCreateWithFlags, int(void**, unsigned))                             \
  X(record, cuEventRecord, hipEventRecord, int(void*, void*))                                                \
  X(reach, cuEventSynchronize, hipEventSynchronize, int(void*))                                              \
  X(milliseconds, cuEventElapsedTime, hipEventElapsedTime, int(float*, void*, void*))                        \
  X(destroy_event, cuEventDestroy_v2, hipEventDestroy, int(void*))

#define COTAN_COMPILER_FUNCTIONS(X)                                                      \
  X(version, nvrtcVersion, hiprtcVersion, int(int*, int*))                               \
  X(describe, nvrtcGetErrorString, hiprtcGetErrorString, const char*(int))               \
  X(create, nvrtcCreateProgram, hiprtcCreateProgram,                                     \
    int(void**, const char*, const char*, int, const char**, const char**))              \
  X(compile, nvrtcCompileProgram, hiprtcCompileProgram, int(void*, int, const char**))   \
  X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, int(void*, std::size_t*)) \
  X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, int(void*, char*))                     \
  X(code_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, int(void*, std::size_t*))           \
  X(code, nvrtcGetCUBIN, hiprtcGetCode, int(void*, char*))                               \
  X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, int(void**))

#define COTAN_BLAS_FUNCTIONS(X)                                                                               \
  X(create, cublasCreate_v2, hipblasCreate, int(void**))                                                      \
  X(destroy, cublasDestroy_v2, hipblasDestroy, int(void*))                                                    \
  X(set_stream, cublasSetStream_v2, hipblasSetStream, int(void*, void*))                                      \
  X(describe, cublasGetStatusString, hipblasStatusToString, const char*(int))                                 \
  X(multiply, cublasGemmStridedBatchedEx, hipblasGemmStridedBatchedEx_v2,                                     \
    int(void*, int, int, int, int, int, const void*, const void*, int, int, long long, const void*, int, int, \
        long long, const void*, void*, int, int, long long, int, int, int))

// What only one of them has is X(ours, theirs, type).

#define COTAN_CUDA_FUNCTIONS(X)                                 \
  X(retain_context, cuDevicePrimaryCtxRetain, int(void**, int)) \
  X(push_context, cuCtxPushCurrent_v2, int(void*))              \
  X(pop_context, cuCtxPopCurrent_v2, int(void**))               \
  X(set_attribute, cuFuncSetAttribute, int(void*, int, int))    \
  X(explain, cuGetErrorString, int(int, const char**))

#define COTAN_NVRTC_FUNCTIONS(X)                               \
  X(count_architectures, nvrtcGetNumSupportedArchs, int(int*)) \
  X(architectures, nvrtcGetSupportedArchs, int(int*))

#define COTAN_HIP_FUNCTIONS(X)                           \
  X(properties, hipGetDeviceProperties, int(void*, int)) \
  X(current_device, hipGetDevice, int(int*))             \
  X(choose_device, hipSetDevice, int(int))               \
  X(describe, hipGetErrorString, const char*(int))

// Each list of constants is X(ours, CUDA's, its value, HIP's, its value).

#define COTAN_DRIVER_CONSTANTS(X)                                                                           \
  X(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2, hipErrorOutOfMemory, 2)                                     \
  X(no_device, CUDA_ERROR_NO_DEVICE, 100, hipErrorNoDevice, 100)                                            \
  X(threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1, hipDeviceAttributeMaxThreadsPerBlock, 56)        \
  X(wave, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10, hipDeviceAttributeWarpSize, 87)                                \
  X(registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 12, hipDeviceAttributeMaxRegistersPerBlock, 71) \
  X(processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16, hipDeviceAttributeMultiprocessorCount, 63)    \
  X(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75, hipDeviceAttributeComputeCapabilityMajor, 23)  \
  X(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76, hipDeviceAttributeComputeCapabilityMinor, 61)  \
  X(shared_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97,                                \
    hipDeviceAttributeMaxSharedMemoryPerBlock, 74)                                                          \
  X(device_pointer, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3, HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)        \
  X(non_blocking, CU_STREAM_NON_BLOCKING, 1, hipStreamNonBlocking, 1)

#define COTAN_BLAS_CONSTANTS(X)                                        \
  X(as_it_is, CUBLAS_OP_N, 0, HIPBLAS_OP_N, 111)                       \
  X(transposed, CUBLAS_OP_T, 1, HIPBLAS_OP_T, 112)                     \
  X(any_algorithm, CUBLAS_GEMM_DEFAULT, -1, HIPBLAS_GEMM_DEFAULT, 160) \
  X(in_f32, CUBLAS_COMPUTE_32F, 68, HIPBLAS_COMPUTE_32F, 2)            \
  X(in_tf32, CUBLAS_COMPUTE_32F_FAST_TF32, 77, HIPBLAS_COMPUTE_32F, 2) \
  X(in_f64, CUBLAS_COMPUTE_64F, 70, HIPBLAS_COMPUTE_64F, 7)            \
  X(of_f16, CUDA_R_16F, 2, HIP_R_16F, 2)                               \
  X(of_bf16, CUDA_R_16BF, 14, HIP_R_16BF, 14)                          \
  X(of_f32, CUDA_R_32F, 0, HIP_R_32F, 0)                               \
  X(of_f64, CUDA_R_64F, 1, HIP_R_64F, 1)                               \
  X(of_c64, CUDA_C_32F, 4, HIP_C_32F, 4)                               \
  X(of_c128, CUDA_C_64F, 5, HIP_C_64F, 5)

namespace cotan::gpu {

constexpr int kCudaDynamicSharedBytes = 8;         ///< CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
constexpr int kCublasKeepsSumsWide = 16;           ///< CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
constexpr std::size_t kHipPropertiesBytes = 4096;  ///< More than any hipDeviceProp_t has.
using CublasSetMathMode = int(void*, int);

struct VendorConstants {
#define COTAN_MEMBER(ours, cuda, in_cuda, hip, in_hip) int ours;  // NOLINT(bugprone-macro-parentheses): it is a name.
  COTAN_DRIVER_CONSTANTS(COTAN_MEMBER)
  COTAN_BLAS_CONSTANTS(COTAN_MEMBER)
#undef COTAN_MEMBER
};

#define COTAN_VALUE(ours, cuda, in_cuda, hip, in_hip) in_cuda,
constexpr VendorConstants kCudaConstants{COTAN_DRIVER_CONSTANTS(COTAN_VALUE) COTAN_BLAS_CONSTANTS(COTAN_VALUE)};
#undef COTAN_VALUE
#define COTAN_VALUE(ours, cuda, in_cuda, hip, in_hip) in_hip,
constexpr VendorConstants kHipConstants{COTAN_DRIVER_CONSTANTS(COTAN_VALUE) COTAN_BLAS_CONSTANTS(COTAN_VALUE)};
#undef COTAN_VALUE

}  // namespace cotan::gpu
