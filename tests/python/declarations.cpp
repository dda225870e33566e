// Our declarations of the GPU runtimes against the vendors' headers. test_gpu.py compiles it once for each
// -DCHECK_NAME.
#include <type_traits>

#include "backend/gpu/driver_api.h"
#include "backend/gpu/opencl_api.h"

/// Whether the two are passed alike: as wide, and both floats or neither. What two pointers point at must be as wide
/// too, unless ours is void.
template <class Ours, class Theirs>
constexpr bool is_passed_alike() {
  if constexpr (std::is_pointer_v<Ours> && !std::is_void_v<std::remove_pointer_t<Ours>>) {
    return std::is_pointer_v<Theirs> && sizeof(std::remove_pointer_t<Ours>) == sizeof(std::remove_pointer_t<Theirs>);
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class Ours>
struct Signature;
template <class Result, class... Ours>
struct Signature<Result(Ours...)> {
  template <class Theirs, class... Parameters>
    requires(sizeof...(Parameters) == sizeof...(Ours))
  static constexpr bool matches(Theirs (* /*function*/)(Parameters...)) {
    return is_passed_alike<Result, Theirs>() && (is_passed_alike<Ours, Parameters>() && ...);
  }
};

static_assert(!Signature<int(int)>::matches(static_cast<int (*)(long)>(nullptr)));
static_assert(!Signature<int(int*)>::matches(static_cast<int (*)(long*)>(nullptr)));

#define FUNCTION(theirs, type) static_assert(Signature<type>::matches(theirs), #theirs);
#define CONSTANT(theirs, value) static_assert((theirs) == (value), #theirs);
#define OWN_FUNCTION(ours, theirs, type) FUNCTION(theirs, type)
#define CUDA_FUNCTION(ours, cuda, hip, type) FUNCTION(cuda, type)
#define HIP_FUNCTION(ours, cuda, hip, type) FUNCTION(hip, type)
#define CUDA_CONSTANT(ours, cuda, in_cuda, hip, in_hip) CONSTANT(cuda, in_cuda)
#define HIP_CONSTANT(ours, cuda, in_cuda, hip, in_hip) CONSTANT(hip, in_hip)
#define OPENCL_CONSTANT(ours, theirs, value) CONSTANT(theirs, value)

#if defined(CHECK_CUDA)
#include <cuda.h>
#include <nvrtc.h>
COTAN_DRIVER_FUNCTIONS(CUDA_FUNCTION)
COTAN_COMPILER_FUNCTIONS(CUDA_FUNCTION)
COTAN_CUDA_FUNCTIONS(OWN_FUNCTION)
COTAN_NVRTC_FUNCTIONS(OWN_FUNCTION)
COTAN_DRIVER_CONSTANTS(CUDA_CONSTANT)
CONSTANT(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, cotan::gpu::kCudaDynamicSharedBytes)
#elif defined(CHECK_CUBLAS)
#include <cublas_v2.h>
// The header also has C++ overloads of the product, which take the type of its sums as another enum.
constexpr auto* kProduct = static_cast<cublasStatus_t (*)(
    cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*, const void*, cudaDataType, int,
    long long, const void*, cudaDataType, int, long long, const void*, void*, cudaDataType, int, long long, int,
    cublasComputeType_t, cublasGemmAlgo_t)>(cublasGemmStridedBatchedEx);
#define cublasGemmStridedBatchedEx kProduct
COTAN_BLAS_FUNCTIONS(CUDA_FUNCTION)
COTAN_BLAS_CONSTANTS(CUDA_CONSTANT)
FUNCTION(cublasSetMathMode, cotan::gpu::CublasSetMathMode)
CONSTANT(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, cotan::gpu::kCublasKeepsSumsWide)
#elif defined(CHECK_HIP)
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
// The header also has a template of this name.
constexpr auto* kAllocate = static_cast<hipError_t (*)(void**, size_t)>(hipMalloc);
#define hipMalloc kAllocate
COTAN_DRIVER_FUNCTIONS(HIP_FUNCTION)
COTAN_COMPILER_FUNCTIONS(HIP_FUNCTION)
COTAN_HIP_FUNCTIONS(OWN_FUNCTION)
COTAN_DRIVER_CONSTANTS(HIP_CONSTANT)
static_assert(sizeof(hipDeviceProp_t) <= cotan::gpu::kHipPropertiesBytes);
static_assert(offsetof(hipDeviceProp_t, name) == 0 && sizeof(hipDeviceProp_t::name) == 256);
#elif defined(CHECK_HIPBLAS)
#include <hipblas/hipblas.h>
#if hipblasVersionMajor >= 3
#define hipblasGemmStridedBatchedEx_v2 hipblasGemmStridedBatchedEx
#endif
COTAN_BLAS_FUNCTIONS(HIP_FUNCTION)
COTAN_BLAS_CONSTANTS(HIP_CONSTANT)
#elif defined(CHECK_OPENCL)
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>
COTAN_OPENCL_FUNCTIONS(FUNCTION)
COTAN_OPENCL_CONSTANTS(OPENCL_CONSTANT)
#else
#error "name a header to check"
#endif
