// Finds the flaws in a plate, where heat diffuses more slowly, from a few noisy pictures of it as it cools. The
// unknowns are the diffusivities of all its cells, and their gradient comes from one reverse pass through the
// simulation.
#include <cotan/cotan.h>
#include <cotan/nn.h>

#include <iostream>
#include <numbers>
#include <string_view>

namespace {

namespace ct = cotan;

constexpr int kSide = 32;
constexpr int kPictures = 4;
constexpr int kStepsPerPicture = 15;
constexpr double kStep = 0.1;  ///< The scheme is stable while this times the diffusivity is below 1/4.
constexpr double kNoise = 1e-5;
constexpr double kSmoothing = 1e-7;
constexpr int kIterations = 400;

/// The five-point Laplacian, with zeros beyond the edges.
ct::Array laplacian(const ct::Array& u) {
  const ct::Array padded = ct::pad(u, {{1, 1}});
  const auto shifted = [&](int i, int j) { return padded[{ct::slice(i, i + kSide), ct::slice(j, j + kSide)}]; };
  return shifted(0, 1) + shifted(2, 1) + shifted(1, 0) + shifted(1, 2) - 4 * u;
}

/// The places of the cells along one side, from 0 to 1.
ct::Array places() { return ct::arange(1, kSide + 1) / (kSide + 1); }

/// The temperatures of a plate that starts hottest in the middle: [kPictures,kSide,kSide].
ct::Array simulate(const ct::Array& log_diffusivity) {
  const ct::Array rate = kStep * ct::exp(log_diffusivity);
  const auto step = [&](const ct::Array& /*i*/, const ct::Array& u) { return u + rate * laplacian(u); };
  const auto wait = [&](const ct::Array& before, std::nullopt_t /*no input*/) {
    const ct::Array after = ct::for_loop(0, kStepsPerPicture, step, before);
    return std::pair(after, after);
  };
  const ct::Array arch = ct::sin(std::numbers::pi * places());
  return ct::scan(wait, ct::outer(arch, arch), ct::none, {.length = kPictures}).second;
}

/// Many plates fit noisy pictures about equally well, so the smoother ones are preferred.
ct::Array misfit(const ct::NamedArrays& unknowns, const ct::Array& pictures) {
  const ct::Array& plate = unknowns.at("log_diffusivity");
  return (ct::sum(ct::square(simulate(plate) - pictures)) + kSmoothing * ct::sum(ct::square(laplacian(plate)))) /
         (kNoise * kNoise * pictures.size());
}

ct::Array fit(const ct::Array& pictures) {
  const ct::nn::Optimizer adam = ct::nn::adam(ct::nn::cosine_schedule(0.05, 0, kIterations));
  ct::NamedArrays unknowns{{"log_diffusivity", ct::zeros({kSide, kSide})}};
  std::pair state(unknowns, adam.init(unknowns));
  const auto descend = ct::jit_in_place([&](decltype(state)& now, const ct::Array& seen) {
    const auto [value, gradient] = ct::value_and_grad(misfit)(now.first, seen);
    adam.update(now.first, now.second, gradient);
    return value;
  });
  for (int i = 0; i < kIterations; ++i) {
    const ct::Array value = descend(state, pictures);
    if (i % 100 == 0) std::cout << "iteration " << i << ": misfit " << value.item() << '\n';
  }
  return state.first.at("log_diffusivity");
}

ct::Array flaw(double row, double column, double radius) {
  return -ct::outer(ct::exp(-ct::square((places() - row) / radius)),
                    ct::exp(-ct::square((places() - column) / radius)));
}

/// Every other row, since a character is twice as tall as it is wide.
void draw(const ct::Array& plates) {
  constexpr std::string_view kShades = ".:-=+*#%@";
  const ct::Array shades = ct::astype(ct::round(8 * ct::clip(-plates, 0, 1)), ct::i32);
  for (const ct::Array& row : ct::unstack(shades[{ct::slice(), ct::slice(0, ct::none, 2)}], 1)) {
    for (const ct::Array& part : ct::unstack(row)) {
      for (const int shade : part.to_vector<int>()) std::cout << kShades[shade];
      std::cout << "  ";
    }
    std::cout << '\n';
  }
}

}  // namespace

int main() try {
  const ct::Array truth = flaw(0.35, 0.3, 0.15) + 0.6 * flaw(0.65, 0.7, 0.1);
  const ct::Array noise = kNoise * ct::random::normal(ct::random::key(1), {kPictures, kSide, kSide});
  const ct::Array found = fit(ct::jit(simulate)(truth) + noise);
  const ct::Array error = ct::max(ct::abs(found - truth));
  std::cout << "the true plate, and the one found:\n";
  draw(ct::stack({truth, found}));
  std::cout << "largest error in the log of the diffusivity: " << error.item() << '\n';
  return error < 0.05 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
