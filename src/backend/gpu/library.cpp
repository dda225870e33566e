#include "backend/gpu/library.h"

#include "backend/blas/offered.h"
#include "base/check.h"

namespace cotan::gpu {
namespace {

class DeviceBlas final : public blas::OfferedBlas {
 public:
  /// A call ends all fusion, and has a launch of its own. Beside a side this long, the vendor's tuning repays that.
  static constexpr int64_t kShortestSide = 128;

  DeviceBlas(const backend::Backend& row, const backend::Options& options, std::shared_ptr<Device> device)
      : OfferedBlas(row, options, kShortestSide), device_(std::move(device)), tf32_(options.tf32) {}

  /// The last axis of the batch goes to the library, if it runs forwards in all three.
  plan::Multiply bind(const plan::Product& product, const plan::Matrices& a, const plan::Matrices& b,
                      const plan::Matrices& c) const override {
    device_->require_blas();
    Gemms gemms{blas::gemm_of(product, a, b, c), product.result, tf32_};
    plan::Product outer = product;
    if (!outer.batch.empty() && outer.batch.back() <= blas::kLargestSize &&
        std::min({a.batch.back(), b.batch.back(), c.batch.back()}) >= 0) {
      gemms.count = std::exchange(outer.batch.back(), 1);
      gemms.strides = {a.batch.back(), b.batch.back(), c.batch.back()};
    }
    return blas::for_each_product(outer, {a.batch, b.batch, c.batch},
                                  [gemms, device = device_](const std::byte* x, const std::byte* y, std::byte* z) {
                                    device->multiply(gemms, x, y, z);
                                  });
  }

 private:
  std::string handicap() const override try {
    device_->require_blas();
    return {};
  } catch (const Error& error) {
    return error.what();
  }

  std::shared_ptr<Device> device_;
  bool tf32_;
};

}  // namespace

std::shared_ptr<const plan::Library> library_for(const std::shared_ptr<Device>& device,
                                                 const backend::Options& options) {
  const backend::Backend* const row = blas::row_offered_by(device->description().dialect->name, options);
  return row == nullptr ? nullptr : std::make_shared<DeviceBlas>(*row, options, device);
}

}  // namespace cotan::gpu
