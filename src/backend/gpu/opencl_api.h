// The part of OpenCL 1.2 that Cotan calls. A test holds each line to Khronos's header.
#pragma once

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

/// X(name, type). Every handle is a void*.
#define COTAN_OPENCL_FUNCTIONS(X)                                                                                      \
  X(clGetPlatformIDs, int(unsigned, void**, unsigned*))                                                                \
  X(clGetDeviceIDs, int(void*, std::uint64_t, unsigned, void**, unsigned*))                                            \
  X(clGetDeviceInfo, int(void*, unsigned, std::size_t, void*, std::size_t*))                                           \
  X(clCreateContext, void*(const void*, unsigned, void* const*, void*, void*, int*))                                   \
  X(clReleaseContext, int(void*))                                                                                      \
  X(clCreateCommandQueue, void*(void*, void*, std::uint64_t, int*))                                                    \
  X(clReleaseCommandQueue, int(void*))                                                                                 \
  X(clFlush, int(void*))                                                                                               \
  X(clFinish, int(void*))                                                                                              \
  X(clCreateBuffer, void*(void*, std::uint64_t, std::size_t, void*, int*))                                             \
  X(clReleaseMemObject, int(void*))                                                                                    \
  X(clEnqueueWriteBuffer,                                                                                              \
    int(void*, void*, unsigned, std::size_t, std::size_t, const void*, unsigned, void* const*, void**))                \
  X(clEnqueueReadBuffer, int(void*, void*, unsigned, std::size_t, std::size_t, void*, unsigned, void* const*, void**)) \
  X(clCreateProgramWithSource, void*(void*, unsigned, const char**, const std::size_t*, int*))                         \
  X(clCreateProgramWithBinary, void*(void*, unsigned, void* const*, const std::size_t*, const char**, int*, int*))     \
  X(clBuildProgram, int(void*, unsigned, void* const*, const char*, void*, void*))                                     \
  X(clGetProgramBuildInfo, int(void*, void*, unsigned, std::size_t, void*, std::size_t*))                              \
  X(clGetProgramInfo, int(void*, unsigned, std::size_t, void*, std::size_t*))                                          \
  X(clReleaseProgram, int(void*))                                                                                      \
  X(clCreateKernel, void*(void*, const char*, int*))                                                                   \
  X(clSetKernelArg, int(void*, unsigned, std::size_t, const void*))                                                    \
  X(clReleaseKernel, int(void*))                                                                                       \
  X(clEnqueueNDRangeKernel, int(void*, void*, unsigned, const std::size_t*, const std::size_t*, const std::size_t*,    \
                                unsigned, void* const*, void**))                                                       \
  X(clEnqueueMarkerWithWaitList, int(void*, unsigned, void* const*, void**))                                           \
  X(clWaitForEvents, int(unsigned, void* const*))                                                                      \
  X(clGetEventProfilingInfo, int(void*, unsigned, std::size_t, void*, std::size_t*))                                   \
  X(clReleaseEvent, int(void*))

/// X(ours, theirs, value)
#define COTAN_OPENCL_CONSTANTS(X)                                \
  X(kNoDevice, CL_DEVICE_NOT_FOUND, -1)                          \
  X(kNoMemory, CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)             \
  X(kNoResources, CL_OUT_OF_RESOURCES, -5)                       \
  X(kNoHostMemory, CL_OUT_OF_HOST_MEMORY, -6)                    \
  X(kTooLarge, CL_INVALID_BUFFER_SIZE, -61)                      \
  X(kNoPlatform, CL_PLATFORM_NOT_FOUND_KHR, -1001)               \
  X(kAnyType, CL_DEVICE_TYPE_ALL, 0xffffffff)                    \
  X(kGpuType, CL_DEVICE_TYPE_GPU, 4)                             \
  X(kType, CL_DEVICE_TYPE, 0x1000)                               \
  X(kComputeUnits, CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002)          \
  X(kGroupSize, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)           \
  X(kParameterBytes, CL_DEVICE_MAX_PARAMETER_SIZE, 0x1017)       \
  X(kSingles, CL_DEVICE_SINGLE_FP_CONFIG, 0x101b)                \
  X(kLocalBytes, CL_DEVICE_LOCAL_MEM_SIZE, 0x1023)               \
  X(kName, CL_DEVICE_NAME, 0x102b)                               \
  X(kDriverVersion, CL_DRIVER_VERSION, 0x102d)                   \
  X(kDeviceVersion, CL_DEVICE_VERSION, 0x102f)                   \
  X(kDoubles, CL_DEVICE_DOUBLE_FP_CONFIG, 0x1032)                \
  X(kSubnormals, CL_FP_DENORM, 1)                                \
  X(kRoundedDivision, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 0x80) \
  X(kProfiling, CL_QUEUE_PROFILING_ENABLE, 2)                    \
  X(kReadWrite, CL_MEM_READ_WRITE, 1)                            \
  X(kUseHostMemory, CL_MEM_USE_HOST_PTR, 8)                      \
  X(kBinarySizes, CL_PROGRAM_BINARY_SIZES, 0x1165)               \
  X(kBinaries, CL_PROGRAM_BINARIES, 0x1166)                      \
  X(kBuildLog, CL_PROGRAM_BUILD_LOG, 0x1183)                     \
  X(kEndTime, CL_PROFILING_COMMAND_END, 0x1283)

namespace cotan::gpu::cl {

#define COTAN_CONSTANT(ours, theirs, value) constexpr std::int64_t ours = value;
COTAN_OPENCL_CONSTANTS(COTAN_CONSTANT)
#undef COTAN_CONSTANT

}  // namespace cotan::gpu::cl

// NOLINTEND(bugprone-macro-parentheses)
