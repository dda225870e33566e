// cotan-demo: fits a Gaussian mixture by compiled gradient descent, checks a step against the interpreter, and plots
// it.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>

#include "files/text.h"
#include "files/whole.h"
#include "mixture/plot.h"

namespace mixture {
namespace {

constexpr int kDefaultComponents = 3;
constexpr int kMostComponents = 1000;
/// The interpreter holds several arrays of components x points x dimensions, so it gets no more elements than this.
constexpr std::int64_t kMostInterpretedElements = 4'000'000;
constexpr std::int64_t kMostPrinted = 8;

struct Options {
  std::string data;
  std::string plot = "mixture.svg";
  int components = 0;
  int steps = 500;
  int threads = 0;
};

template <class F>
double milliseconds(const F& f) {
  const auto start = std::chrono::steady_clock::now();
  f();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

State fit(State state, const Standardised& data, const Options& options) {
  const auto step = ct::jit(descend, {.threads = options.threads});
  fmt::print("Traced, differentiated and compiled a step in {:.0f} ms\n\n", milliseconds([&] { step(state, data.x); }));
  fmt::print("  step  mean log likelihood\n");
  const double change_of_units = ct::sum(ct::log(data.scale)).item();
  for (int i = 1; i <= options.steps; ++i) {
    ct::Array likelihood;
    std::tie(state, likelihood) = step(state, data.x);
    if (i == 1 || i == options.steps || i % std::max(options.steps / 10, 1) == 0) {
      fmt::print("{:6}  {:.6f}\n", i, likelihood.item() - change_of_units);
      std::fflush(stdout);
    }
  }
  return state;
}

std::string row_text(const ct::Array& row) {
  std::string text;
  for (const double value : row[ct::slice(0, kMostPrinted)].to_vector()) text += fmt::format(" {:10.4g}", value);
  return row.size() > kMostPrinted ? text + " ..." : text;
}

void print(const Mixture& mixture) {
  for (std::int64_t k = 0; k < mixture.weights.size(); ++k) {
    fmt::print("\nComponent {}: weight {:.3f}\n", k + 1, mixture.weights[k].item());
    fmt::print("  mean      {}\n", row_text(mixture.means[k]));
    if (mixture.means.shape(1) > kMostPrinted) {
      fmt::print("  variances {}\n", row_text(ct::diag(mixture.covariances[k])));
      continue;
    }
    for (std::int64_t row = 0; row < mixture.means.shape(1); ++row) {
      fmt::print("  {:10}{}\n", row == 0 ? "covariance" : "", row_text(mixture.covariances[{k, row}]));
    }
  }
}

/// The bits of a step's results, and its median time.
std::pair<std::vector<std::uint64_t>, double> measure(const ct::Executable& executable, const ct::Arrays& inputs) {
  const ct::Arrays outputs = executable.allocate_outputs();
  std::array<double, 5> times{};
  for (double& time : times) time = milliseconds([&] { executable.run(inputs, outputs); });
  std::ranges::sort(times);
  const ct::Array all = ct::concatenate(ct::tree_map(ct::ravel, outputs));
  return {ct::bitcast(all, ct::u64).to_vector<std::uint64_t>(), times[times.size() / 2]};
}

bool agrees_with_interpreter(const State& state, const ct::Array& points, const Options& options) {
  const ct::Array x =
      points[ct::slice(0, std::max<std::int64_t>(kMostInterpretedElements / state.model.means.size(), 1))];
  const ct::Program program = ct::trace(descend, state, x);
  const auto [fast_bits, fast] = measure(ct::compile(program, {.threads = options.threads}), ct::leaves(state, x));
  const auto [slow_bits, slow] = measure(ct::compile(program, {.backend = "interpreter"}), ct::leaves(state, x));
  fmt::print("\nOne step on {} points: compiled {:.3f} ms, interpreted {:.3f} ms ({:.0f} times as long)\n", x.shape(0),
             fast, slow, slow / fast);
  fmt::print("Their {} results {}\n", fast_bits.size(), fast_bits == slow_bits ? "agree bit for bit" : "DIFFER");
  return fast_bits == slow_bits;
}

int run(const Options& options) {
  const Points points = options.data.empty() ? sample_points() : read_points(options.data);
  const std::string source = options.data.empty() ? "built-in data" : options.data;
  const int components = options.components > 0 ? options.components : points.components.value_or(kDefaultComponents);
  fmt::print("Fitting {} Gaussians to {} points in {} dimensions, from {}\n", components, points.count(),
             points.dimension(), source);
  for (const std::string& note : points.notes) fmt::print("Note: {}\n", note);

  const Standardised data = standardise(ct::view(points.values.data(), {points.count(), points.dimension()}));
  if (!ct::all(ct::isfinite(data.scale) & (data.scale > 0))) {
    throw BadFile(source + ": the variance of a column is too large or too small for a double; change its units");
  }
  const State state = fit(initial_state(data.x, components), data, options);
  const Mixture mixture = describe(state.model, data);
  print(mixture);
  const bool agrees = agrees_with_interpreter(state, data.x, options);

  files::replace_file(options.plot, plot(points, mixture, assign(state.model, data.x).to_vector<int>()));
  fmt::print("Wrote the plot to {}\n", options.plot);
  return agrees ? 0 : 3;
}

}  // namespace
}  // namespace mixture

int main(int argc, char** argv) try {
  mixture::Options options;
  CLI::App app("Fits a mixture of Gaussians to points, by compiled gradient descent.", "cotan-demo");
  app.add_option("file", options.data, "A CSV with a point on each line, or an ADBench gmm .txt; else built-in data");
  app.add_option("-k,--components", options.components, "The number of Gaussians: 3, unless the file says")
      ->check(CLI::Range(1, mixture::kMostComponents));
  app.add_option("--steps", options.steps, "Steps of descent")
      ->check(CLI::Range(1, 100'000'000))
      ->capture_default_str();
  app.add_option("--threads", options.threads, "By default, all processors")->check(CLI::Range(1, 1024));
  app.add_option("--plot", options.plot, "The SVG file to write")->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return mixture::run(options);
} catch (const mixture::BadFile& error) {
  std::cerr << error.what() << '\n';
  return 1;
} catch (const cotan::Error& error) {  // The program is fixed, so the data is too large for this machine.
  std::cerr << "cotan-demo: " << error.what() << '\n';
  return 1;
} catch (const std::bad_alloc&) {
  std::cerr << "cotan-demo: out of memory\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << "cotan-demo: " << error.what() << '\n';
  return 3;
}
