// Tensors from and to files. What is loaded is row-major; what is saved may have any strides. Each Error begins with
// the file's path.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/tensor.h"

namespace cotan::io {

struct Member {
  std::string name;
  Tensor tensor;
};
using Members = std::vector<Member>;

Tensor load_npy(const std::string& path);
void save_npy(const std::string& path, const Tensor& tensor);

Members load_npz(const std::string& path);
void save_npz(const std::string& path, const Members& members, bool deflate);

struct Safetensors {
  Members members;  ///< Once loaded, they must not be written to.
  std::map<std::string, std::string> metadata;
};
Safetensors load_safetensors(const std::string& path);
void save_safetensors(const std::string& path, Safetensors contents);

}  // namespace cotan::io
