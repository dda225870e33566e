// Finds the ground state of the transverse-field Ising chain, H = -sum Z(i) Z(i+1) - sum X(i), by gradient descent on a
// matrix product state. The field is critical, where the state is most entangled and the exact energy is one formula.
#include <cotan/cotan.h>

#include <cmath>
#include <iomanip>
#include <iostream>
#include <numbers>

namespace {

namespace ct = cotan;

constexpr int kSites = 20;
constexpr int kBond = 8;
constexpr int kSteps = 3000;
constexpr double kRate = 0.02;
constexpr double kMomentum = 0.99;
constexpr double kTolerance = 1e-5;

/// A sweep from the left carries three sums: of no term of H, of those that await their second Z, and of whole terms.
enum Channel : std::uint8_t { kNorm, kAwaiting, kEnergy, kChannels };

/// H as a matrix product operator, the same at each site: [channel in, channel out, spin out, spin in].
ct::Array hamiltonian() {
  const ct::Array one = ct::eye(2);
  const ct::Array zero = ct::zeros({2, 2});
  const ct::Array x = ct::array({{0., 1.}, {1., 0.}});
  const ct::Array z = ct::array({{1., 0.}, {0., -1.}});
  return ct::stack({ct::stack({one, z, -x}), ct::stack({zero, zero, -z}), ct::stack({zero, zero, one})});
}

/// <state|H|state> / <state|state>, for a state [site, left bond, spin, right bond] whose outer bonds are fixed at 0.
ct::Array energy(const ct::Array& state) {
  const ct::Array h = hamiltonian();
  const auto absorb = [&](const ct::Array& left, const ct::Array& site) {
    return std::pair(ct::einsum("vab,asx,vwst,bty->wxy", left, ct::conj(site), h, site), ct::none);
  };
  const ct::Array edge = ct::eye(kBond)[0];
  const ct::Array start = ct::einsum("v,a,b->vab", ct::eye(kChannels)[int{kNorm}], edge, edge);
  const ct::Array sums = ct::scan(absorb, start, state).first[{ct::slice(), 0, 0}];
  return sums[int{kEnergy}] / sums[int{kNorm}];
}

/// Every spin along the field, and enough noise that each bond has a gradient.
ct::Array first_guess() {
  const ct::Array edge = ct::eye(kBond)[0];
  const ct::Array aligned = ct::einsum("a,s,b->asb", edge, ct::full({2}, std::sqrt(0.5)), edge);
  return aligned + 0.1 * ct::random::normal(ct::random::key(1), {kSites, kBond, 2, kBond});
}

struct Descent {
  ct::Array state, velocity;
};
COTAN_TREE(Descent, state, velocity)

Descent step(const Descent& now) {
  const ct::Array velocity = kMomentum * now.velocity - kRate * ct::grad(energy)(now.state);
  const ct::Array moved = now.state + velocity;
  // The energy ignores the scale of each site, which would otherwise grow and slow the descent.
  return {moved / ct::norm(moved, {1, 2, 3}, ct::keepdims), velocity};
}

}  // namespace

int main() try {
  std::cout << "One site of the sweep:\n"
            << ct::einsum_path(
                   "vab,asx,vwst,bty->wxy",
                   {{kChannels, kBond, kBond}, {kBond, 2, kBond}, {kChannels, kChannels, 2, 2}, {kBond, 2, kBond}})
            << std::setprecision(10);

  const auto advance = ct::jit(step);
  const auto measure = ct::jit(energy);
  Descent descent{first_guess(), ct::zeros({kSites, kBond, 2, kBond})};
  for (int i = 0; i < kSteps; ++i) {
    if (i % (kSteps / 10) == 0) std::cout << "step " << i << ": energy " << measure(descent.state).item() << '\n';
    descent = advance(descent);
  }

  // The chain is free fermions, whose energies 4 sin(k) sum in closed form.
  const double exact = 1 - 1 / std::sin(std::numbers::pi / (4 * kSites + 2));
  const double found = measure(descent.state).item();
  const double excess = (found - exact) / std::abs(exact);
  std::cout << "found " << found << "\nexact " << exact << "\nrelative excess " << std::setprecision(2) << excess
            << '\n';
  // No state lies below the ground state.
  return excess > -1e-12 && excess < kTolerance ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
