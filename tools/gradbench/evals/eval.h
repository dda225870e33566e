// GradBench's evals as Cotan programs, apart from the protocol that carries their inputs and outputs.
#pragma once

#include <cotan/cotan.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gradbench {

namespace ct = cotan;

/// The fields of an input by name, each an f64 array. An input that is a bare number has the name "", and a field of a
/// nested object a name like "data.points".
struct Input {
  std::map<std::string, ct::Array> fields;

  /// Throws std::invalid_argument if the field is missing or does not have `shape`, in which -1 is any extent.
  const ct::Array& array(const std::string& name, const ct::Shape& shape) const;
  /// A field that must be a whole number, at least 1.
  std::int64_t size(const std::string& name) const;
  /// A field as i32, which must hold whole numbers from `lowest` up to but without `end`.
  ct::Array indices(const std::string& name, const ct::Shape& shape, std::int64_t lowest, std::int64_t end) const;
};

/// The parts of an output by JSON pointer, such as "/mu". An output that is a bare array has the pointer "".
using Output = std::map<std::string, ct::Array>;

/// A function of an eval, with the arguments for one input.
struct Workload {
  std::function<ct::Program()> trace;
  ct::Arrays inputs;
  std::function<Output(const ct::Arrays& results)> report = [](const ct::Arrays& results) {
    return Output{{"", results.front()}};
  };
};

template <class F, class... Args>
Workload workload(F f, const Args&... args) {
  return {.trace = [f = std::move(f), args...] { return ct::trace(f, args...); }, .inputs = ct::leaves(args...)};
}

/// An eval's functions by name.
using Eval = std::map<std::string, Workload (*)(const Input&)>;

Eval ba();
Eval det();
Eval gmm();
Eval hello();
Eval ht();
Eval kmeans();
Eval llsq();
Eval lse();
Eval lstm();
Eval ode();
Eval particle();
Eval saddle();
/// ADBench's objective, which subtracts the log prior.
Eval gmm_with_negated_prior();

/// Of the hands that `ht` takes.
constexpr int kPoseSize = 26;
constexpr int kFewestBones = 21;

/// Throws std::invalid_argument if `ba` cannot index the Jacobian of n cameras, m points and p observations.
void require_ba_fits(std::int64_t n, std::int64_t m, std::int64_t p);

/// These throw std::invalid_argument, listing the known names, for an unknown one.
Eval find_eval(const std::string& name);
Workload find_workload(const std::string& eval, const std::string& function, const Input& input);

}  // namespace gradbench
