// The three programs that Enzyme's benchmarks add to ADBench. Each derivative is checked against its mathematics.
#include <cotan/cotan.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "benchmarks.h"
#include "timing.h"

namespace bench {
namespace {

namespace ct = cotan;
using ct::slice;

struct Problem {
  std::string title;
  const char* symbol;  ///< The peer's function.
  std::int64_t size;
  ct::Arrays inputs;
  std::function<ct::Array(const ct::Arrays&)> derivative;
  ct::Array expected;
};

/// Signed values with no pattern that a transform could exploit.
ct::Array wavy(const ct::Shape& shape, std::int64_t count) {
  return ct::reshape(ct::sin(ct::square(ct::astype(ct::arange(count), ct::f64)) + 1), shape);
}

/// Stockham's radix-2 transform. After each stage, column j holds the transform of x[j :: columns].
ct::Array radix2(const ct::Array& x, const ct::Array& roots) {
  ct::Array table = x[ct::newaxis];
  for (std::int64_t half = x.size() / 2; half > 0; half /= 2) {
    const ct::Array even = table[{slice(), slice(0, half)}];
    const ct::Array odd = table[{slice(), slice(half, ct::none)}] * roots[{slice(0, ct::none, half), ct::newaxis}];
    table = ct::concatenate({even + odd, even - odd});
  }
  return ct::ravel(table);
}

/// A weighted sum after a transform and its inverse, whose gradient is the weights. Numbers are pairs of doubles.
Problem round_trip(const std::string& title, std::int64_t n,
                   ct::Array (*there_and_back)(const ct::Array&, const ct::Array&)) {
  const ct::Array weights = wavy({n, 2}, 2 * n);
  const ct::Array angles = ct::arange(n / 2) * (-2 * std::numbers::pi / static_cast<double>(n));
  const auto loss = [=](const ct::Array& pairs, const ct::Array& by, const ct::Array& roots) {
    const ct::Array z = there_and_back(ct::complex(pairs[{slice(), 0}], pairs[{slice(), 1}]), roots);
    return ct::sum(ct::stack({ct::real(z), ct::imag(z)}, 1) * by);
  };
  return {title,
          "round_trip_gradient",
          n,
          {ct::cos(weights), weights, ct::complex(ct::cos(angles), ct::sin(angles))},
          [=](const ct::Arrays& x) { return ct::grad(loss)(x[0], x[1], x[2]); },
          weights};
}

ct::Array by_radix2(const ct::Array& z, const ct::Array& roots) {
  return radix2(radix2(z, roots), ct::conj(roots)) / static_cast<double>(z.size());
}

ct::Array by_library(const ct::Array& z, const ct::Array& /*roots*/) { return ct::ifft(ct::fft(z)); }

/// Euler's method for x' = -1.2 x from 1, differentiated by its end time.
Problem decay(std::int64_t steps) {
  constexpr double kRate = 1.2;
  constexpr double kEnd = 2.1;
  const auto count = static_cast<double>(steps);
  const auto solve = [=](const ct::Array& end) {
    const auto step = [&](const ct::Array& /*i*/, const ct::Array& x) { return x + end / count * (-kRate * x); };
    return ct::for_loop(0, steps, step, 1.0);
  };
  return {"Euler's method, by its end time",
          "decay_derivative",
          steps,
          {ct::array(kEnd)},
          [=](const ct::Arrays& x) { return ct::grad(solve)(x[0]); },
          ct::array(-kRate * std::exp((count - 1) * std::log1p(-kRate * kEnd / count)))};
}

/// Over the last two axes, with no flow through the edges.
ct::Array laplacian(const ct::Array& u) {
  const auto neighbours = [&](int axis) {
    const ct::Array rows = ct::moveaxis(u, axis, 0);
    const ct::Array before = ct::concatenate({rows[slice(0, 1)], rows[slice(0, -1)]});
    const ct::Array after = ct::concatenate({rows[slice(1, ct::none)], rows[slice(-1, ct::none)]});
    return ct::moveaxis(before + after, 0, axis);
  };
  return neighbours(-2) + neighbours(-1) - 4 * u;
}

/// The rates of both species of `state` [2,n,n], given (A, B, diffusion). A disc is fed from time 1.1.
ct::Array brusselator(const ct::Array& state, const ct::Array& parameters, const ct::Array& time) {
  const std::int64_t n = state.shape(1);
  const ct::Array grid = ct::linspace(0, 1, n);
  const ct::Array in_disc = ct::square(grid - 0.3)[{slice(), ct::newaxis}] + ct::square(grid - 0.6) <= 0.01;
  const ct::Array u = state[0];
  const ct::Array v = state[1];
  const ct::Array diffusion = parameters[2] * static_cast<double>((n - 1) * (n - 1));
  const ct::Array reaction = u * u * v - parameters[0] * u;
  const ct::Array feed = parameters[1] + ct::where(in_disc & (time >= 1.1), 5.0, 0.0);
  return ct::stack({diffusion * laplacian(u) + reaction - u + feed, diffusion * laplacian(v) - reaction});
}

/// The cotangents of the state and then of the parameters.
Problem reaction_diffusion(std::int64_t n) {
  const ct::Array adjoint = wavy({2, n, n}, 2 * n * n);
  const ct::Array state = 1 + ct::cos(3 * adjoint);
  const ct::Array parameters = ct::array({3.4, 1., 10.});
  const auto pull_back = [](const ct::Arrays& x) {
    const auto weighted = [&](const ct::Array& at, const ct::Array& p) {
      return ct::sum(brusselator(at, p, x[3]) * x[2]);
    };
    const auto [by_state, by_parameters] = ct::grad<0, 1>(weighted)(x[0], x[1]);
    return ct::concatenate({ct::ravel(by_state), by_parameters});
  };
  // The Laplacian is symmetric, so it is its own transpose.
  const auto scale = static_cast<double>((n - 1) * (n - 1));
  const ct::Array gap = adjoint[0] - adjoint[1];
  const ct::Array reacted =
      ct::stack({gap * (2 * state[0] * state[1] - parameters[0]) - adjoint[0], gap * ct::square(state[0])});
  const ct::Array by_parameters =
      ct::stack({-ct::sum(gap * state[0]), ct::sum(adjoint[0]), scale * ct::sum(adjoint * laplacian(state))});
  return {"Brusselator's right-hand side, vjp",
          "brusselator_vjp",
          n,
          {state, parameters, adjoint, ct::array(2.1)},
          pull_back,
          ct::concatenate({ct::ravel(parameters[2] * scale * laplacian(adjoint) + reacted), by_parameters})};
}

void require_close(const ct::Array& actual, const Problem& problem, const char* who) {
  constexpr double kTolerance = 1e-8;
  const double error = (ct::max(ct::abs(actual - problem.expected)) / ct::max(ct::abs(problem.expected))).item();
  if (!(error <= kTolerance)) throw std::runtime_error(fmt::format("{}: {} is off by {}", problem.title, who, error));
}

void compare(const Problem& problem, void* library, double seconds) {
  const auto start = std::chrono::steady_clock::now();
  const ct::Executable executable =
      ct::compile(ct::trace(problem.derivative, problem.inputs), {.threads = 1, .use_cache = false});
  const std::chrono::duration<double, std::milli> compiling = std::chrono::steady_clock::now() - start;
  const ct::Arrays outputs = executable.allocate_outputs();
  std::vector<std::function<void()>> rivals{[&] { executable.run(problem.inputs, outputs); }};

  using Peer = void (*)(std::int64_t size, const double* const* inputs, double* output);
  const auto peer = library == nullptr ? nullptr : reinterpret_cast<Peer>(dlsym(library, problem.symbol));
  if (library != nullptr && peer == nullptr)
    throw std::runtime_error(fmt::format("the peer has no {}", problem.symbol));
  std::vector<std::vector<double>> copies;
  std::vector<const double*> inputs;
  for (const ct::Array& input : problem.inputs) {
    if (input.dtype() == ct::f64) inputs.push_back(copies.emplace_back(input.to_vector<double>()).data());
  }
  std::vector<double> answer(problem.expected.size());
  if (peer != nullptr) rivals.emplace_back([&] { peer(problem.size, inputs.data(), answer.data()); });

  const std::vector<Timing> times = take_turns(rivals, seconds);
  require_close(outputs[0], problem, "Cotan");
  fmt::print("| {} | {} | {:.0f} | {:.3g} |", problem.title, problem.size, compiling.count(), 1e3 * times[0].median);
  if (peer == nullptr) return fmt::print(" | |\n");
  require_close(ct::view(answer.data(), problem.expected.shape()), problem, "the peer");
  fmt::print(" {:.3g} | {:.1f} |\n", 1e3 * times[1].median, times[1].median / times[0].median);
}

}  // namespace

void adjoints(const std::string& peer, const AdjointSizes& sizes, double seconds) {
  void* library = peer.empty() ? nullptr : dlopen(peer.c_str(), RTLD_NOW);
  if (!peer.empty() && library == nullptr) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe)
  const std::int64_t n = std::int64_t{1} << sizes.fft_log2;
  fmt::print("| Derivative | Size | Compile, ms | Cotan, ms | Peer, ms | Times faster |\n|---|---|---|---|---|---|\n");
  compare(round_trip("Radix-2 FFT and its inverse", n, by_radix2), library, seconds);
  compare(round_trip("The same by `fft` and `ifft`", n, by_library), library, seconds);
  compare(decay(sizes.steps), library, seconds);
  compare(reaction_diffusion(sizes.grid), library, seconds);
}

}  // namespace bench
