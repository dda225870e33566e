// Finds how much a target swerves, and how noisy its two sensors are, from the sensors' readings alone, by climbing the
// gradient of a Kalman filter's likelihood.
#include <cotan/cotan.h>

#include <iostream>

namespace {

namespace ct = cotan;

constexpr int kReadings = 5000;
constexpr int kMostIterations = 50;

/// The state is (x, y, dx/dt, dy/dt). Both noises are a matrix times standard normal numbers.
struct Model {
  ct::Array motion = ct::array({{1., 0., 1., 0.}, {0., 1., 0., 1.}, {0., 0., 1., 0.}, {0., 0., 0., 1.}});
  ct::Array sensors = ct::array({{1., 0., 0., 0.}, {0., 1., 0., 0.}});
  ct::Array swerve, blur;

  /// From the standard deviations of the acceleration and of each sensor.
  explicit Model(const ct::Array& noise)
      : swerve(noise[0] * ct::array({{0.5, 0.}, {0., 0.5}, {1., 0.}, {0., 1.}})),
        blur(ct::diag(noise[ct::slice(1, ct::none)])) {}
};

/// The readings: [kReadings,2].
ct::Array simulate(const ct::Array& noise, const ct::Array& key) {
  const Model model(noise);
  const auto move = [&](const ct::Array& state, const ct::Array& draws) {
    const ct::Array next = ct::matmul(model.motion, state) + ct::matmul(model.swerve, draws[0]);
    return std::pair(next, ct::matmul(model.sensors, next) + ct::matmul(model.blur, draws[1]));
  };
  return ct::scan(move, ct::zeros({4}), ct::random::normal(key, {kReadings, 2, 2})).second;
}

struct Belief {
  ct::Array mean, covariance;
};
COTAN_TREE(Belief, mean, covariance)

/// The log density of each reading given those before, less a constant. Their sum is the log likelihood.
ct::Array log_densities(const ct::Array& log_noise, const ct::Array& readings) {
  const Model model(ct::exp(log_noise));
  const auto spread = [](const ct::Array& map, const ct::Array& covariance, const ct::Array& noise) {
    return ct::einsum("ia,ab,jb->ij", map, covariance, map) + ct::matmul(noise, ct::transpose(noise));
  };
  const auto filter = [&](const Belief& before, const ct::Array& reading) {
    const ct::Array mean = ct::matmul(model.motion, before.mean);
    const ct::Array covariance = spread(model.motion, before.covariance, model.swerve);
    const ct::Array factor = ct::cholesky(spread(model.sensors, covariance, model.blur));
    const ct::Array gain = ct::solve_triangular(factor, ct::matmul(model.sensors, covariance), {.lower = true});
    const ct::Array surprise = ct::solve_triangular(factor, reading - ct::matmul(model.sensors, mean), {.lower = true});
    return std::pair(Belief{mean + ct::matmul(surprise, gain), covariance - ct::matmul(ct::transpose(gain), gain)},
                     -ct::sum(ct::square(surprise) / 2 + ct::log(ct::diagonal(factor))));
  };
  return ct::scan(filter, Belief{ct::zeros({4}), ct::eye(4)}, readings).second;
}

/// The gradient of the log likelihood, and the covariance of the estimate. That is the inverse of the information,
/// which is the sum of the outer products of each reading's own gradient.
std::pair<ct::Array, ct::Array> gradient_and_covariance(const ct::Array& log_noise, const ct::Array& readings) {
  const ct::Array each = ct::jacfwd(log_densities)(log_noise, readings);
  return {ct::sum(each, 0), ct::inv(ct::matmul(ct::transpose(each), each))};
}

/// The logs of the likeliest noises and their standard errors, by Fisher's method of scoring.
std::pair<ct::Array, ct::Array> fit(ct::Array log_noise, const ct::Array& readings) {
  const auto evaluate = ct::jit(gradient_and_covariance);
  for (int i = 0;; ++i) {
    const auto [gradient, covariance] = evaluate(log_noise, readings);
    const ct::Array move = ct::matmul(covariance, gradient);
    std::cout << "iteration " << i << ": noise " << ct::exp(log_noise) << '\n';
    if (ct::norm(move) < 1e-5 || i == kMostIterations) return {log_noise, ct::sqrt(ct::diagonal(covariance))};
    log_noise += ct::clip(move, -0.5, 0.5);
  }
}

}  // namespace

int main() try {
  const ct::Array truth = ct::array({0.2, 0.5, 2.0});
  const auto [log_noise, error] = fit(ct::zeros({3}), ct::jit(simulate)(truth, ct::random::key(1)));
  std::cout << "true noise      " << truth << "\nfitted noise    " << ct::exp(log_noise) << "\nstandard error  "
            << error * ct::exp(log_noise) << '\n';
  return ct::all((ct::abs(log_noise - ct::log(truth)) < 3 * error) & (error < 0.03)) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
