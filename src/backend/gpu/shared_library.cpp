#include "backend/gpu/shared_library.h"

#include <dlfcn.h>

#include "base/check.h"
#include "base/float_mode.h"

namespace cotan::gpu {

SharedLibrary::SharedLibrary(const std::string& what, const std::vector<std::string>& files) {
  const DefaultFloatMode mode;  // The threads that it starts inherit the mode.
  std::string reason;
  for (const std::string& file : files) {
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    file_ = file;
    if (handle_ != nullptr) return;
    const char* const message = dlerror();  // NOLINT(concurrency-mt-unsafe): each thread has its own.
    if (reason.empty()) reason = message;
  }
  fail("{} was not found; install it, or put it on the library path ({})", what, reason);
}

bool SharedLibrary::has(const char* name) const { return dlsym(handle_, name) != nullptr; }

void* SharedLibrary::address_of(const char* name) const {
  if (*name == '\0') return nullptr;
  void* const address = dlsym(handle_, name);
  if (address == nullptr) fail("{} has no {}; it may be too old", file_, name);
  return address;
}

}  // namespace cotan::gpu
