#include <cotan/creation.h>
#include <cotan/jit.h>
#include <cotan/nn/scope.h>
#include <cotan/random.h>

#include <functional>
#include <numeric>

#include "nn/support.h"

namespace cotan::nn {

using namespace detail;

namespace detail {

struct Declaration {
  ArrayType type;
  Initializer initializer;
};

/// The parameters, or the buffers.
struct Collection {
  std::string_view kind;
  NamedArrays arrays;
  std::map<std::string, Declaration> declared;
};

}  // namespace detail

namespace {

/// Below this many elements, interpreting an initialiser takes less time than compiling it.
constexpr double kWorthCompiling = 1 << 14;

/// 64-bit FNV-1a. The random numbers of every seeded run rest on it.
std::uint64_t hash_of(std::string_view name) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : name) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

Array key_for(const Array& key, std::string_view name) { return random::fold_in(key, hash_of(name)); }

std::string joined(const std::string& path, std::string_view name) {
  return path.empty() ? std::string(name) : fmt::format("{}.{}", path, name);
}

const Array& find(const Collection& collection, const std::string& name) {
  const auto next = collection.arrays.lower_bound(name);
  if (collection.arrays.empty()) refuse("there is no {} '{}': the scope was given none", collection.kind, name);
  if (next != collection.arrays.end() && next->first == name) return next->second;
  refuse("there is no {} '{}' among the {} given, such as '{}'", collection.kind, name, collection.arrays.size(),
         (next == collection.arrays.end() ? std::prev(next) : next)->first);
}

Array checked(const Collection& collection, const std::string& name, const Array& array, const Shape& shape) {
  if (array.shape() == shape) return array;
  refuse("the {} '{}' is {}, but this input needs shape {}", collection.kind, name, describe(array), describe(shape));
}

/// A stand-in for an array that `init` will make. It is made anew each time, since the last may be of an inner trace.
Array declare(Collection& collection, const std::string& name, const Declaration& wanted) {
  if (!wanted.initializer) refuse("the {} '{}' has an empty initialiser", collection.kind, name);
  const ArrayType& type = collection.declared.emplace(name, wanted).first->second.type;
  return checked(collection, name, zeros(type.shape, type.dtype), wanted.type.shape);
}

NamedArrays initialized(const Collection& collection, const Array& key) {
  NamedArrays arrays;
  for (const auto& [name, declaration] : collection.declared) {
    const auto make = [&wanted = declaration](const Array& own_key) {
      return wanted.initializer(own_key, wanted.type.shape, wanted.type.dtype);
    };
    const Shape& shape = declaration.type.shape;
    const bool is_large = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies()) >= kWorthCompiling;
    const Array array = is_large ? jit(make)(key_for(key, name)) : copy(make(key_for(key, name)));
    if (ArrayType{array.dtype(), array.shape()} != declaration.type) {
      refuse("the initialiser of '{}' gave {}, not {}", name, describe(array), to_string(declaration.type));
    }
    arrays.emplace(name, array);
  }
  return arrays;
}

}  // namespace

struct detail::Pass {
  Collection parameters{"parameter"}, buffers{"buffer"};
  std::optional<Array> key;                   ///< In training.
  std::map<std::string, std::int64_t> draws;  ///< The keys that each path has had.
  std::optional<DType> declaring;             ///< Under `init`, the parameters' type.

  static Scope root(std::shared_ptr<Pass> pass) { return {std::move(pass), std::string()}; }
};

Scope::Scope(NamedArrays parameters, NamedArrays buffers) : pass_(std::make_shared<Pass>()) {
  pass_->parameters.arrays = std::move(parameters);
  pass_->buffers.arrays = std::move(buffers);
}

Scope Scope::training(NamedArrays parameters, NamedArrays buffers, const Array& key) {
  Scope scope(std::move(parameters), std::move(buffers));
  scope.pass_->key = key;
  return scope;
}

Scope Scope::operator/(std::string_view name) const { return {pass_, joined(path_, name)}; }

bool Scope::is_training() const { return pass_->key.has_value(); }

Array Scope::parameter(std::string_view name, const Shape& shape, const Initializer& initializer, Where where) const {
  return as_call("nn::Scope::parameter", where, [&] {
    const std::string full = joined(path_, name);
    if (pass_->declaring) return declare(pass_->parameters, full, {{*pass_->declaring, shape}, initializer});
    return checked(pass_->parameters, full, find(pass_->parameters, full), shape);
  });
}

Array Scope::buffer(std::string_view name, const Shape& shape, const Initializer& initializer, Where where) const {
  return as_call("nn::Scope::buffer", where, [&] {
    const std::string full = joined(path_, name);
    if (pass_->declaring) return declare(pass_->buffers, full, {{widened(*pass_->declaring), shape}, initializer});
    return checked(pass_->buffers, full, find(pass_->buffers, full), shape);
  });
}

void Scope::set_buffer(std::string_view name, const Operand& value) const {
  if (pass_->declaring) return;
  as_call("nn::Scope::set_buffer", value, [&](const Array& next) {
    const std::string full = joined(path_, name);
    const Array& last = find(pass_->buffers, full);
    if (next.shape() != last.shape()) refuse("the buffer '{}' is {}, not {}", full, describe(last), describe(next));
    pass_->buffers.arrays[full] = astype(stop_gradient(next), last.dtype());
  });
}

NamedArrays Scope::buffers() const {
  for (const auto& [name, buffer] : pass_->buffers.arrays) {
    try {
      // Any op refuses an array whose trace has ended.
      if (buffer.is_symbolic()) stop_gradient(buffer);
    } catch (const Error&) {
      refuse(
          "the buffer '{}' was set inside checkpoint, a loop or a branch, which it cannot leave; call its layer "
          "outside",
          name);
    }
  }
  return pass_->buffers.arrays;
}

Array Scope::next_key(Where where) const {
  return as_call("nn::Scope::next_key", where, [&] {
    if (pass_->declaring) return random::key(0);
    if (!pass_->key) refuse("a scope for inference has no key: ask `is_training` first");
    return random::fold_in(key_for(*pass_->key, path_), pass_->draws[path_]++);
  });
}

Variables detail::init(const Operand& key, DType dtype, const std::function<void(const Scope&, const Arrays&)>& model,
                       const Arrays& inputs) {
  return as_call("nn::init", key, [&](const Array& root_key) {
    if (!is_float(dtype)) refuse("parameters must be floats, not {}", name_of(dtype));
    const auto pass = std::make_shared<Pass>();
    pass->declaring = dtype;
    const auto declare_all = [&](const Arrays& symbols) {
      model(Pass::root(pass), symbols);
      return Arrays();
    };
    const Program unused(declare_all, inputs);
    return Variables{initialized(pass->parameters, root_key), initialized(pass->buffers, root_key)};
  });
}

std::int64_t count_elements(const NamedArrays& arrays) {
  std::int64_t count = 0;
  for (const auto& [name, array] : arrays) count += array.size();
  return count;
}

}  // namespace cotan::nn
