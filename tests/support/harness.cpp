#include "support/harness.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "backend/cpu/cpu.h"
#include "base/lists.h"
#include "interpret/interpret.h"
#include "support/random_data.h"

namespace cotan::test {
namespace {

cpu::Machine shrunk(cpu::Machine machine, int vector_bytes) {
  machine.target = {.vector_bytes = vector_bytes,
                    .vector_registers = vector_bytes == 64 ? 32 : 16,
                    .l1_bytes = 1024,
                    .l2_bytes = 4096,
                    .streaming_bytes = 2048,
                    .threads = machine.target.threads,
                    .parallel_work = 50,
                    .long_gap = 1,
                    .function_size = vector_bytes == 64 ? 10 : machine.target.function_size};
  return machine;
}

constexpr std::byte kRubbish{0xa5};

/// A tensor, and the bytes that it lies among.
struct Room {
  Tensor bytes;
  Tensor tensor;

  Room(const Type& type, const Strides& strides, int64_t margin) {
    int64_t before = margin;
    int64_t after = margin + size_of(type.dtype);
    for (int d = 0; d < type.rank() && type.size() > 0; ++d) {
      (strides[d] < 0 ? before : after) += std::abs(strides[d]) * (type.shape[d] - 1) * size_of(type.dtype);
    }
    bytes = Tensor::allocate({u8, {before + after}});
    tensor = {type, strides, bytes.data + before, bytes.owner};
    spoil();
  }

  void spoil() const { std::memset(bytes.data, static_cast<int>(kRubbish), bytes.type.bytes()); }

  /// Spoils the tensor, after which nothing else should be left.
  bool is_rubbish_around() const {
    Tensor elements = tensor;
    if (elements.type.dtype == boolean) elements.type.dtype = u8;  // Rubbish is no valid bool.
    copy_elements(Room(elements.type, Strides(elements.strides.size(), 0), 0).tensor, elements);
    return bytes.data[0] == kRubbish && std::memcmp(bytes.data, bytes.data + 1, bytes.type.bytes() - 1) == 0;
  }
};

}  // namespace

const std::vector<NamedMachine>& machines() {
  static const std::vector<NamedMachine> all = [] {
    std::vector<NamedMachine> list;
    for (const int threads : {1, 2, 3}) {
      const auto add = [&](const std::string& name, const cpu::Machine& machine) {
        list.push_back({name + " on " + std::to_string(threads) + " threads", machine});
      };
      const cpu::Machine host = cpu::find_machine({.threads = threads});
      add("the host", host);
      add("the host with small caches", shrunk(host, host.target.vector_bytes));
      add("64-byte vectors with small caches", shrunk(host, 64));
      if (!host.is_x86() || host.target.vector_bytes < 32) continue;
      add("AVX2 with small caches", shrunk(cpu::find_machine({.threads = threads, .cpu = "x86-64-v3"}), 32));
      if (threads == 1) add("SSE2", cpu::find_machine({.threads = threads, .cpu = "x86-64"}));
    }
    return list;
  }();
  return all;
}

std::vector<Strides> strides_of(const ir::Tensors& inputs) {
  return mapped(inputs, [](const Tensor& input) { return input.strides; });
}

ir::Tensors run_compiled(const ir::Graph& graph, const ir::Tensors& inputs, const cpu::Machine& machine,
                         backend::Options options) {
  options.use_cache = false;
  return run_compiled(graph, inputs, *cpu::compile(graph, strides_of(inputs), machine, options), options);
}

ir::Tensors run_compiled(const ir::Graph& graph, const ir::Tensors& inputs, const backend::Compiled& compiled,
                         const backend::Options& options) {
  std::vector<void*> buffers = mapped(inputs, [](const Tensor& input) -> void* { return input.data; });
  std::vector<Room> rooms;
  for (const Type& type : ir::types_of(graph, graph.outputs)) {
    const std::size_t i = rooms.size();
    const Strides strides = options.output_strides.empty() ? row_major_strides(type.shape) : options.output_strides[i];
    // Every other output is off the alignment that streaming stores want.
    buffers.push_back(rooms.emplace_back(type, strides, i % 2 == 0 ? 256 : 264).tensor.data);
  }
  compiled.run(buffers.data());
  for (const Room& room : rooms) room.spoil();
  if (compiled.device()) {
    compiled.run(buffers.data());
  } else {
    const Tensor workspace = Tensor::allocate({u8, {compiled.arena_bytes() + int64_t{backend::kWorkspaceAlignment}}});
    std::memset(workspace.data, 0xff, workspace.type.bytes());  // NaN in every float type.
    const auto misalignment = reinterpret_cast<std::uintptr_t>(workspace.data) % backend::kWorkspaceAlignment;
    compiled.run_in(workspace.data + (backend::kWorkspaceAlignment - misalignment), buffers.data());
  }
  ir::Tensors outputs;
  for (const Room& room : rooms) {
    outputs.push_back(room.tensor.copy());
    EXPECT_TRUE(room.is_rubbish_around()) << "the code wrote outside output " << outputs.size() - 1;
  }
  return outputs;
}

void include(plan::Choices& all, const plan::Choices& more) {
  for (std::size_t c = 0; c < all.size(); ++c) {
    for (const int side : {0, 1}) all[c][side] |= more[c][side];
  }
}

Donation::Donation(const ir::Graph& graph, const ir::Tensors& given, uint64_t seed) {
  Random random(seed);
  inputs = mapped(given, [&](const Tensor& x) {
    if (one_in(random, 2)) return x.copy();
    Tensor strided = allocate_strided(x.type, random_output_strides(random, x.type.shape));
    copy_elements(x, strided);
    return strided;
  });
  for (const Type& type : ir::types_of(graph, graph.outputs)) {
    int donor = static_cast<int>(inputs.size()) - 1;
    while (donor >= 0 && (inputs[donor].type != type || contains(options.donors, donor))) --donor;
    options.donors.push_back(donor);
    outputs.push_back(donor < 0 ? Tensor::allocate(type) : inputs[donor]);
  }
  options.output_strides = strides_of(outputs);
  if (has_donor()) expected = interpret(graph, given);
}

bool Donation::has_donor() const {
  return std::ranges::any_of(options.donors, [](int donor) { return donor >= 0; });
}

std::string Donation::difference(const backend::Compiled& compiled) const {
  compiled.run(mapped(joined(inputs, outputs), [](const Tensor& x) -> void* { return x.data; }).data());
  return first_difference(expected, outputs);
}

Strides random_output_strides(Random& random, const Shape& shape) {
  Strides strides(shape.size());
  int64_t span = 1;
  for (const int axis : random_permutation(random, static_cast<int>(shape.size()))) {
    span *= one_in(random, 4) ? 2 : 1;
    strides[axis] = one_in(random, 4) ? -span : span;
    span *= shape[axis] + random_integer(random, 0, 1);
  }
  return strides;
}

backend::Options random_layouts(Random& random, const ir::Tensors& outputs) {
  if (!one_in(random, 2)) return {};
  return {.output_strides =
              mapped(outputs, [&](const Tensor& x) { return random_output_strides(random, x.type.shape); })};
}

Tensor allocate_strided(const Type& type, const Strides& strides) { return Room(type, strides, 0).tensor; }

}  // namespace cotan::test
