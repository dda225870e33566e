#include <cotan/jit.h>

#include <mutex>
#include <unordered_map>

#include "array/tracing.h"

namespace cotan::detail {

struct JitCache::State {
  struct Entry {
    Executable executable;  ///< It keeps its own variants by strides.
    Prototype prototype;
  };

  CompileOptions options;
  Where where;
  std::mutex mutex;
  std::unordered_map<std::string, Entry> entries;

  /// Entries are never removed, so the pointer stays valid.
  const Entry* find(const std::string& key) {
    const std::lock_guard lock(mutex);
    const auto found = entries.find(key);
    return found == entries.end() ? nullptr : &found->second;
  }

  const Entry* insert(std::string key, Entry entry) {
    const std::lock_guard lock(mutex);
    return &entries.emplace(std::move(key), std::move(entry)).first->second;
  }
};

JitCache::JitCache(CompileOptions options, Where where) : state_(std::make_shared<State>()) {
  state_->options = std::move(options);
  state_->where = where;
}

std::pair<Arrays, JitCache::Prototype> JitCache::call(std::string structure, const Arrays& inputs,
                                                      const FlatFunction& f,
                                                      const std::function<Prototype()>& prototype) const {
  const Call call("jit", state_->where);
  if (is_tracing()) {
    const Traced traced = trace_function(f, parameters_like(inputs));
    return {call_graph(traced.graph, joined(inputs, traced.captures)), prototype()};
  }
  std::string key = std::move(structure);
  for (const Array& x : inputs) {
    encode(type_of(x).dtype, key);
    encode(type_of(x).shape, key);
    encode(is_weak(x), key);
  }
  const State::Entry* entry = state_->find(key);
  if (entry == nullptr) {
    // No lock is held while the user's function runs. Threads that race here each compile, and the first is kept.
    Executable executable = compile(Program(f, inputs), state_->options);
    entry = state_->insert(std::move(key), {std::move(executable), prototype()});
  }
  return {entry->executable(inputs), entry->prototype};
}

}  // namespace cotan::detail
