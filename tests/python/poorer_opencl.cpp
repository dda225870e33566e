// Stands before the OpenCL loader. It answers 0 when asked for the property LACKS of a device, and prints a line at
// each flush. test_gpu.py compiles it.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* answer, size_t* size) {
  auto* const behind = reinterpret_cast<decltype(clGetDeviceInfo)*>(dlsym(RTLD_NEXT, "clGetDeviceInfo"));
  const cl_int status = behind(device, what, room, answer, size);
  if (what == LACKS && answer != nullptr) std::memset(answer, 0, room);
  return status;
}

cl_int clFlush(cl_command_queue queue) {
  std::puts("clFlush");
  return reinterpret_cast<decltype(clFlush)*>(dlsym(RTLD_NEXT, "clFlush"))(queue);
}
