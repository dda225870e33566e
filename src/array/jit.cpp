#include <cotan/jit.h>

#include "array/by_signature.h"
#include "array/tracing.h"

namespace cotan::detail {

struct JitCache::State {
  struct Entry {
    Executable executable;  ///< It keeps its own variants by strides.
    Prototype prototype;
  };

  CompileOptions options;
  Where where;
  BySignature<Entry> entries;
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
  const State::Entry& entry = state_->entries.find_or_make(std::move(structure), inputs, [&] {
    return State::Entry{compile(Program(f, inputs), state_->options), prototype()};
  });
  return {entry.executable(inputs), entry.prototype};
}

}  // namespace cotan::detail
