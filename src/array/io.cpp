#include <cotan/io.h>
#include <cotan/stablehlo.h>

#include "array/array_data.h"
#include "array/call.h"
#include "base/file.h"
#include "io/formats.h"

namespace cotan {

using namespace detail;

namespace {

/// Where there is no line to blame, an Error begins with the file's path.
template <class F>
decltype(auto) on_file(std::string_view op, Where where, const F& f) {
  if (where.line() == 0) return f();
  const Call call(op, where);
  return located(f);
}

NamedArrays arrays_of(io::Members members, bool writable) {
  NamedArrays arrays;
  for (auto& [name, tensor] : members) arrays.emplace(std::move(name), concrete(std::move(tensor), writable));
  return arrays;
}

io::Members members_of(const NamedArrays& arrays) {
  io::Members members;
  for (const auto& [name, array] : arrays) members.push_back({name, tensor_of(array)});
  return members;
}

io::Members members_of(const Arrays& arrays) {
  io::Members members;
  for (const Array& array : arrays) members.push_back({fmt::format("arr_{}", members.size()), tensor_of(array)});
  return members;
}

}  // namespace

Array load_npy(const std::string& path, Where where) {
  return on_file("load_npy", where, [&] { return concrete(io::load_npy(path)); });
}

void save_npy(const std::string& path, const Array& array, Where where) {
  on_file("save_npy", where, [&] { io::save_npy(path, tensor_of(array)); });
}

NamedArrays load_npz(const std::string& path, Where where) {
  return on_file("load_npz", where, [&] { return arrays_of(io::load_npz(path), true); });
}

void save_npz(const std::string& path, const NamedArrays& arrays, Compression compression, Where where) {
  on_file("save_npz", where, [&] { io::save_npz(path, members_of(arrays), compression == Compression::deflate); });
}

void save_npz(const std::string& path, const Arrays& arrays, Compression compression, Where where) {
  on_file("save_npz", where, [&] { io::save_npz(path, members_of(arrays), compression == Compression::deflate); });
}

void save_npz(const std::string& path, std::initializer_list<Array> arrays, Compression compression, Where where) {
  save_npz(path, Arrays(arrays), compression, where);
}

Safetensors load_safetensors(const std::string& path, Where where) {
  io::Safetensors contents = on_file("load_safetensors", where, [&] { return io::load_safetensors(path); });
  return {arrays_of(std::move(contents.members), false), std::move(contents.metadata)};
}

void save_safetensors(const std::string& path, const NamedArrays& arrays,
                      const std::map<std::string, std::string>& metadata, Where where) {
  on_file("save_safetensors", where, [&] { io::save_safetensors(path, {members_of(arrays), metadata}); });
}

Program load_stablehlo(const std::string& path, Where where) {
  const FileContents file = on_file("load_stablehlo", where, [&] { return read_file(path); });
  return from_stablehlo(file.bytes, path);
}

void save_stablehlo(const std::string& path, const Program& program, Where where) {
  on_file("save_stablehlo", where, [&] { write_file(path, to_stablehlo(program)); });
}

}  // namespace cotan
