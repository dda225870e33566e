#include "backend/gpu/shared_library.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/check.h"
#include "base/float_mode.h"
#include "base/lists.h"

namespace cotan::gpu {

SharedLibrary::SharedLibrary(std::string file) : file_(std::move(file)) {
  const DefaultFloatMode mode;  // The threads that it starts inherit the mode.
  handle_ = dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) failure_ = dlerror();  // NOLINT(concurrency-mt-unsafe): each thread has its own.
}

SharedLibrary::SharedLibrary(const std::string& what, const std::vector<std::string>& files) {
  use_first(what, files, [this](const SharedLibrary& library) { *this = library; });
}

void SharedLibrary::use_first(const std::string& what, const std::vector<std::string>& files,
                              const std::function<void(const SharedLibrary&)>& use) {
  std::string absence;
  std::vector<std::string> refusals;
  for (const std::string& file : files) {
    const SharedLibrary library(file);
    if (absence.empty()) absence = library.failure_;
    if (library.handle_ == nullptr) continue;
    try {
      return use(library);
    } catch (const Error& error) {
      if (!contains(refusals, std::string(error.what()))) refusals.emplace_back(error.what());
    }
  }
  if (refusals.empty()) fail("{} was not found; install it, or put it on the library path ({})", what, absence);
  fail("{}", listed(refusals, "; and ", std::identity()));
}

void SharedLibrary::load_beside(const char* symbol, const std::string& name) const {
  Dl_info place{};
  if (dladdr(address_of(symbol), &place) == 0) return;
  // A link to the library may lie elsewhere.
  std::error_code ignored;
  const std::filesystem::path found(place.dli_fname);
  for (const std::filesystem::path& own : {found, std::filesystem::weakly_canonical(found, ignored)}) {
    if (SharedLibrary(own.parent_path() / name).handle_ != nullptr) return;
  }
}

bool SharedLibrary::has(const char* name) const { return dlsym(handle_, name) != nullptr; }

void* SharedLibrary::address_of(const char* name) const {
  if (*name == '\0') return nullptr;
  void* const address = dlsym(handle_, name);
  if (address == nullptr) fail("{} has no {}; it may be too old", file_, name);
  return address;
}

}  // namespace cotan::gpu
