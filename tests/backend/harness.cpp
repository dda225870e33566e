#include "backend/harness.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "backend/cpu/cpu.h"
#include "base/lists.h"

namespace cotan::test {
namespace {

cpu::Machine shrunk(cpu::Machine machine, int vector_bytes) {
  machine.target = {.vector_bytes = vector_bytes,
                    .vector_registers = vector_bytes == 64 ? 32 : 16,
                    .l1_bytes = 1024,
                    .l2_bytes = 4096,
                    .streaming_bytes = 2048,
                    .threads = machine.target.threads,
                    .parallel_work = 50};
  return machine;
}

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

ir::Tensors run_compiled(const ir::Graph& graph, const ir::Tensors& inputs, const cpu::Machine& machine) {
  constexpr std::byte kRubbish{0xa5};
  std::vector<void*> buffers = mapped(inputs, [](const Tensor& input) -> void* { return input.data; });
  ir::Tensors rooms;
  ir::Tensors outputs;
  for (const Type& type : ir::types_of(graph, graph.outputs)) {
    // Every other output is off the alignment that streaming stores want.
    const int64_t margin = outputs.size() % 2 == 0 ? 256 : 264;
    const Tensor& room = rooms.emplace_back(Tensor::allocate({u8, {type.bytes() + 2 * margin}}));
    outputs.push_back({type, row_major_strides(type.shape), room.data + margin, room.owner});
    buffers.push_back(outputs.back().data);
  }
  const auto compiled = cpu::compile(graph, strides_of(inputs), machine, {.use_cache = false});
  for (int call = 0; call < 2; ++call) {
    for (const Tensor& room : rooms) std::fill_n(room.data, room.type.bytes(), kRubbish);
    compiled->run(buffers.data());
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto is_rubbish = [&](std::byte byte) { return byte == kRubbish; };
    EXPECT_TRUE(
        std::all_of(rooms[i].data, outputs[i].data, is_rubbish) &&
        std::all_of(outputs[i].data + outputs[i].type.bytes(), rooms[i].data + rooms[i].type.bytes(), is_rubbish))
        << "the code wrote outside output " << i;
  }
  return outputs;
}

}  // namespace cotan::test
