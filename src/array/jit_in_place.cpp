#include <cotan/creation.h>
#include <cotan/device.h>
#include <cotan/jit_in_place.h>

#include "array/by_signature.h"
#include "array/executable.h"
#include "array/program_data.h"
#include "array/tracing.h"

namespace cotan::detail {
namespace {

/// Whether writing to `x` changes no other array, or only memory that the caller lent for that.
bool may_overwrite(const Array& x) {
  const Tensor& tensor = layout_of(x);
  if (!data_of(x).writable) return false;
  if (tensor.owner == nullptr) return true;
  return data_of(x).row_major && Access::data(x).use_count() == 1 && tensor.owner.use_count() == 1;
}

/// Whether a leaf happens to be copied must not change how it promotes.
Array as_weak_as(const Array& leaf, const Array& next) { return is_weak(leaf) ? weakened(next) : next; }

void require_same_types(const Arrays& state, const std::vector<Type>& outputs) {
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (type_of(state[i]) == outputs[i]) continue;
    refuse("leaf {} of the state is {} before the call, but {} after it", i, describe(state[i]), to_string(outputs[i]));
  }
}

/// `state`, and then new arrays for the outputs of the other `types`.
Arrays destinations(Arrays state, const std::vector<ArrayType>& types,
                    const std::function<Array(const Type&)>& allocate) {
  for (const ArrayType& type : std::span(types).subspan(state.size()))
    state.push_back(allocate({type.dtype, type.shape}));
  return state;
}

}  // namespace

struct InPlaceCache::Entries {
  struct Entry {
    Executable executable;
    std::vector<ArrayType> output_types;
    Prototype prototype;
  };

  CompileOptions options;
  Where where;
  BySignature<Entry> by_signature;
};

InPlaceCache::InPlaceCache(CompileOptions options, Where where) : entries_(std::make_shared<Entries>()) {
  entries_->options = std::move(options);
  entries_->where = where;
}

std::pair<Arrays, InPlaceCache::Prototype> InPlaceCache::call(std::string structure, const std::vector<Array*>& state,
                                                              const Arrays& arguments, const FlatFunction& f,
                                                              const std::function<Prototype()>& prototype) const {
  const Call call("jit_in_place", entries_->where);
  Arrays leaves;
  for (Array* leaf : state) {
    if (!is_tracing() && !may_overwrite(*leaf)) *leaf = as_weak_as(*leaf, copy(*leaf));
    // State moves to where it is updated, unless it is memory that the caller lent.
    if (!is_tracing() && entries_->options.backend != "cpu" && layout_of(*leaf).owner != nullptr)
      *leaf = cotan::to_device(*leaf, entries_->options.backend);
    leaves.push_back(*leaf);
  }
  const Arrays inputs = joined(leaves, arguments);
  if (is_tracing()) {
    const Traced traced = trace_function(f, parameters_like(inputs));
    const auto [next, results] = split_at(call_graph(traced.graph, joined(inputs, traced.captures)), state.size());
    require_same_types(leaves, traced.output_types());
    for (std::size_t i = 0; i < state.size(); ++i) *state[i] = as_weak_as(leaves[i], next[i]);
    return {results, prototype()};
  }
  const Entries::Entry& entry = entries_->by_signature.find_or_make(std::move(structure), inputs, [&] {
    const Program program(f, inputs);
    require_same_types(leaves, Access::data(program)->outputs);
    // Naming the donors now spares compiling a variant without them, which would never run.
    const auto on_host = [](const Type& type) { return concrete(Tensor::allocate(type)); };
    const Program donating =
        ProgramData::for_run(program, inputs, destinations(leaves, program.output_types(), on_host));
    return Entries::Entry{compile(donating, entries_->options), program.output_types(), prototype()};
  });
  const Arrays outputs = destinations(std::move(leaves), entry.output_types,
                                      [&](const Type& type) { return allocate_for(entry.executable, type); });
  entry.executable.run(inputs, outputs);
  return {sublist(outputs, state.size()), entry.prototype};
}

}  // namespace cotan::detail
