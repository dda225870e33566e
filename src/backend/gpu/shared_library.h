// A library that is found at run time, so that one binary runs with or without it.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace cotan::gpu {

/// It is never unloaded.
class SharedLibrary {
 public:
  /// The first of `files` that loads. Otherwise it throws Error, with `what` it is, such as "the CUDA driver".
  SharedLibrary(const std::string& what, const std::vector<std::string>& files);
  /// Offers each of `files` that loads to `use`, until that throws no Error. Otherwise it throws all the reasons.
  static void use_first(const std::string& what, const std::vector<std::string>& files,
                        const std::function<void(const SharedLibrary&)>& use);

  /// Loads the file of that name from the folder that has `symbol`, if it is there. Whoever asks for the name then gets
  /// that one, though the loader does not search the folder.
  void load_beside(const char* symbol, const std::string& name) const;

  bool has(const char* name) const;
  void* address_of(const char* name) const;

 private:
  explicit SharedLibrary(std::string file);

  void* handle_ = nullptr;
  std::string file_;
  std::string failure_;  ///< Why there is no handle.
};

/// A function of such a library, with its name for the error that it may cause.
template <class Function>
struct EntryPoint {
  Function* call = nullptr;
  const char* name = "";

  /// Throws Error if there is none. An empty symbol leaves it null.
  void find(const SharedLibrary& library, const char* symbol) {
    call = reinterpret_cast<Function*>(library.address_of(name = symbol));
  }
};

}  // namespace cotan::gpu
