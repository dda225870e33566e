#include "contract/in_place.h"

#include "array/compile_options.h"
#include "array/overlap.h"
#include "array/program_data.h"
#include "array/tracing.h"
#include "backend/coverage.h"
#include "base/complex.h"
#include "base/lists.h"
#include "contract/code_cache.h"

namespace cotan::contraction {
namespace {

using namespace detail;

constexpr std::size_t kMostSignatures = 1024;
constexpr int64_t kMostArenaBytes = int64_t{1} << 30;

CodeCache& cache() {
  // Never destroyed, so that an operation may still run while the program's statics are.
  static CodeCache* const kept = std::make_unique<CodeCache>(kMostSignatures, kMostArenaBytes).release();
  return *kept;
}

void require_destination(const Array& destination) {
  if (is_tracing() || destination.is_symbolic()) {
    refuse(
        "cannot write to memory under jit or a transform. Use the same function in cotan::functional, or in index "
        "notation (a(\"i,k\") * b(\"k,j\")).to(\"i,j\")");
  }
  if (!data_of(destination).writable) refuse("the destination {} is not writable", describe(destination));
}

void require_distinct_elements(const Tensor& destination) {
  const Overlap overlap = overlap_within(destination);
  if (overlap == Overlap::none) return;
  refuse("the destination {} with strides {} {} itself", to_string(destination.type), to_string(destination.strides),
         overlap == Overlap::certain ? "overlaps" : "may overlap");
}

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.data == b.data && a.type == b.type && a.strides == b.strides;
}

/// A row-major copy, whose memory returns to `memory` with the array.
Array copied(const Tensor& x, std::pmr::memory_resource* memory) {
  if (memory == nullptr) return concrete(x.copy());
  const std::size_t bytes = x.type.bytes();
  const std::shared_ptr<std::byte> owner(static_cast<std::byte*>(memory->allocate(bytes)),
                                         [memory, bytes](std::byte* data) { memory->deallocate(data, bytes); });
  Tensor copy{x.type, row_major_strides(x.type.shape), owner.get(), owner};
  copy_elements(x, copy);
  return concrete(std::move(copy));
}

/// Leaves the destination among the inputs at most once, which a plan can update in place, and copies any other input
/// that overlaps it. Returns the new position of each input.
std::vector<int> separate(Arrays& inputs, const Array& destination, std::pmr::memory_resource* memory) {
  const ArrayData& written = data_of(destination);
  std::vector<int> positions(inputs.size());
  int kept = 0;
  int own = -1;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& x = layout_of(inputs[i]);
    if (spans_meet(written, data_of(inputs[i]))) {
      if (is_same_view(x, written.tensor)) {
        if (own >= 0) {
          positions[i] = own;
          continue;
        }
        own = kept;
      } else if (overlap_between(written, data_of(inputs[i])) != Overlap::none) {
        inputs[i] = copied(tensor_of(inputs[i]), memory);
      }
    }
    std::swap(inputs[kept], inputs[i]);
    positions[i] = kept++;
  }
  inputs.resize(kept);
  return positions;
}

void encode_layout(const Array& x, std::string& signature) {
  const ArrayData& data = data_of(x);
  const Type& type = data.tensor.type;
  const auto append = [&](const Shape& list) {
    signature.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(int64_t));
  };
  signature += {static_cast<char>(type.dtype), static_cast<char>(data.weak), static_cast<char>(data.row_major)};
  encode(type.rank(), signature);
  append(type.shape);
  if (!data.row_major) append(data.tensor.strides);
}

void encode_options(const CompileOptions& options, std::string& signature) {
  // Bound by position, so that an option cannot be added and forgotten here.
  const auto& [backend, threads, cpu, numerics, use_cache, use_blas, allow_tf32, fuse_loops] = options;
  for (const std::string* name : {&backend, &cpu}) signature.append(name->c_str(), name->size() + 1);
  encode(threads, signature);
  signature += {static_cast<char>(numerics), static_cast<char>(use_cache), static_cast<char>(use_blas),
                static_cast<char>(allow_tf32), static_cast<char>(fuse_loops)};
}

}  // namespace

std::string new_identity(char kind) {
  constexpr std::size_t kUsualSignature = 512;
  std::string identity(1, kind);
  identity.reserve(kUsualSignature);
  return identity;
}

void assign(const Array& destination, const Formula& formula, std::string identity, Arrays inputs,
            const InPlaceOptions& options) {
  require_destination(destination);
  // The host cannot copy into a workspace that is a GPU's.
  const bool is_on_host =
      options.workspace == nullptr || !located([&] { return backend::device_of(backend_options(options.compile)); });
  const std::vector<int> positions = separate(inputs, destination, is_on_host ? options.workspace : nullptr);

  std::string signature = std::move(identity);
  encode_options(options.compile, signature);
  encode_layout(destination, signature);
  for (const int position : positions) {
    encode(position, signature);
    encode(is_same_view(layout_of(inputs[position]), layout_of(destination)), signature);
    encode_layout(inputs[position], signature);
  }
  std::optional<Executable> executable = cache().find(signature);
  if (!executable) {
    require_distinct_elements(layout_of(destination));
    const auto function = [&](const Arrays& arrays) { return Arrays{formula(picked(arrays, positions))}; };
    // No lock is held meanwhile. Threads that race here each compile, and the first is kept.
    executable = compile(ProgramData::for_run(Program(function, inputs), inputs, {&destination, 1}), options.compile);
    cache().insert(std::move(signature), *executable);
  }
  if (options.workspace == nullptr) return executable->run(inputs, {&destination, 1});
  executable->run(inputs, {&destination, 1}, *options.workspace);
}

Array as_coefficient(const Array& scalar, DType destination) {
  if (scalar.is_symbolic() || !is_weak(scalar) || is_inexact(scalar.dtype()) || !is_inexact(destination)) return scalar;
  return tensor_of(scalar).at(0).to_double();
}

}  // namespace cotan::contraction
