// What it takes to keep Python's trees in the library's caches of executables.
#pragma once

#include <deque>
#include <unordered_map>

#include "tree.h"

namespace cotan::python {

/// A Python object: the Structure of a function's result.
using Prototype = std::shared_ptr<const void>;

/// The library may drop it without the GIL.
inline Prototype shared(nb::object object) {
  return {object.release().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire lock;
            Py_DECREF(held);
          }};
}

inline const Structure& structure_in(const Prototype& prototype) {
  return *nb::inst_ptr<Structure>(static_cast<PyObject*>(const_cast<void*>(prototype.get())));
}

/// A short name for each structure of arguments that one cache has met.
class Names {
 public:
  /// Comparing may run Python code, which lets other threads in, so it holds no iterator meanwhile.
  std::string of(const Structure& structure) {
    std::deque<Known>& alike = by_hash_[structure.hash()];
    for (std::size_t i = 0; i < alike.size(); ++i) {  // NOLINT(modernize-loop-convert)
      if (alike[i].structure == structure) return alike[i].name;
    }
    return alike.emplace_back(Known{structure, std::to_string(count_++) + ':'}).name;
  }

 private:
  struct Known {
    Structure structure;
    std::string name;
  };
  std::unordered_map<std::size_t, std::deque<Known>> by_hash_;
  int count_ = 0;
};

}  // namespace cotan::python
