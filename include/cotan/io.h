// Arrays and programs from and to files.
//
// A loaded array is row-major, and a saved one may have any strides. A save replaces its file all at once or, if it
// fails, leaves the old one whole. An Error names the file and the cause.
#pragma once

#include <cotan/program.h>

#include <map>

namespace cotan {

using NamedArrays = std::map<std::string, Array>;

/// NumPy's file of one array. bf16 is its two-byte void type, as JAX saves it.
Array load_npy(const std::string& path, Where where = Where::current());
void save_npy(const std::string& path, const Array& array, Where where = Where::current());

enum class Compression : std::uint8_t { none, deflate };

/// NumPy's archive of several arrays.
NamedArrays load_npz(const std::string& path, Where where = Where::current());
void save_npz(const std::string& path, const NamedArrays& arrays, Compression compression = Compression::none,
              Where where = Where::current());
/// Names them arr_0, arr_1 and so on, as `numpy.savez` does.
void save_npz(const std::string& path, const Arrays& arrays, Compression compression = Compression::none,
              Where where = Where::current());
void save_npz(const std::string& path, std::initializer_list<Array> arrays, Compression compression = Compression::none,
              Where where = Where::current());

struct Safetensors {
  NamedArrays arrays;
  std::map<std::string, std::string> metadata;
};

/// The arrays are read-only, and map the file. While they live it may be replaced or removed, but not changed in place.
Safetensors load_safetensors(const std::string& path, Where where = Where::current());
void save_safetensors(const std::string& path, const NamedArrays& arrays,
                      const std::map<std::string, std::string>& metadata = {}, Where where = Where::current());

/// `from_stablehlo` and `to_stablehlo` on a file.
Program load_stablehlo(const std::string& path, Where where = Where::current());
void save_stablehlo(const std::string& path, const Program& program, Where where = Where::current());

}  // namespace cotan
