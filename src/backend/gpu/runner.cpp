#include "backend/gpu/runner.h"

#include "backend/gpu/mirror.h"
#include "base/check.h"
#include "base/stop.h"

namespace cotan::gpu {
namespace {

/// The bytes from the lowest element to the end of the highest.
std::span<std::byte> span_of(const Tensor& x) {
  const kernel::Range offsets =
      kernel::Buffer{.storage = kernel::Storage::input, .shape = x.type.shape, .given_strides = x.strides}.offsets();
  const int64_t size = size_of(x.type.dtype);
  return {x.data + offsets.low * size, static_cast<std::size_t>((offsets.high - offsets.low + 1) * size)};
}

/// An input or output of one call.
class Given {
 public:
  Given(const Tensor& array, Device& device, bool reads, bool changes) : array_(array), device_(device) {
    if (array.type.size() == 0 || !(reads || changes)) return;
    const std::span<std::byte> bytes = span_of(array);
    const bool has_gaps = std::ssize(bytes) > array.type.bytes();
    Mirror* const mirror = Mirror::of(array);
    if (mirror != nullptr && &mirror->device() == &device && !has_gaps &&
        mirror->is_all(bytes.data(), std::ssize(bytes))) {
      memory_ = {Memory(), mirror->to_device(reads, changes)};
      return;
    }
    if (mirror != nullptr) mirror->to_host(changes);
    copy_ = !has_gaps ? array : reads ? array.copy() : Tensor::allocate(array.type);
    memory_ = device.allocate(std::ssize(span_of(*copy_)));
    if (reads) device.upload(memory_.get(), span_of(*copy_).data(), std::ssize(span_of(*copy_)));
  }

  void* memory() const { return memory_.get(); }

  void bring_back() const {
    if (!copy_) return;
    device_.download(span_of(*copy_).data(), memory_.get(), 0, std::ssize(span_of(*copy_)));
    if (copy_->data != array_.data) copy_elements(*copy_, array_);
  }

 private:
  const Tensor& array_;
  Device& device_;
  Memory memory_;
  std::optional<Tensor> copy_;  ///< What the host has of it without gaps, unless it stays on the device.
};

}  // namespace

Strides device_strides(const Type& type, const Strides& strides) {
  int64_t elements = 1;
  for (int d = 0; d < type.rank(); ++d) elements += std::abs(strides[d]) * (type.shape[d] - 1);
  return elements > type.size() ? row_major_strides(type.shape) : strides;
}

Runner::Runner(const plan::Plan& plan, Program program, std::vector<int> donors, std::shared_ptr<Device> device,
               const backend::DiskCache& cache)
    : plan_(plan), program_(std::move(program)), donors_(std::move(donors)), device_(std::move(device)) {
  if (!program_.kernels.empty()) code_ = device_->load(program_, cache);
  const std::string constants = std::exchange(program_.constants, {});
  if (constants.empty()) return;
  constants_ = device_->allocate(std::ssize(constants));
  device_->upload(constants_.get(), constants.data(), std::ssize(constants));
}

void Runner::run(std::span<const Tensor> arrays, std::size_t outputs, std::byte* workspace, std::vector<Event>* marks) {
  const std::size_t inputs = arrays.size() - outputs;
  // A plan reads a donated input in its output's place.
  std::vector<Given> given;
  given.reserve(arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const bool reads =
        i < inputs ? !contains(donors_, static_cast<int>(i)) : !donors_.empty() && donors_[i - inputs] >= 0;
    given.emplace_back(arrays[i], *device_, reads, i >= inputs);
  }
  const Memory arena =
      workspace != nullptr ? device_->borrow(workspace, program_.arena_bytes) : device_->allocate(program_.arena_bytes);
  try {
    const std::lock_guard lock(mutex_);
    memories_ = {arena.get(), constants_.get()};
    for (const Given& array : given) memories_.push_back(array.memory());
    counters_.clear();
    for (const Commands& part : program_.parts) {
      if (marks != nullptr) marks->push_back(device_->mark());
      execute(part);
    }
    if (marks != nullptr) marks->push_back(device_->mark());
    device_->flush();
  } catch (const std::exception&) {
    // The caller's workspace must be at rest when it is given back.
    if (workspace != nullptr) device_->quietly([&] { device_->wait(); });
    throw;
  }
  if (workspace != nullptr) device_->wait();
  for (const Given& output : std::span(given).last(outputs)) output.bring_back();
}

template <class T>
T Runner::read(const Place& place) {
  T value{};
  device_->download(&value, memories_[place.memory], place.offset, sizeof value);
  return value;
}

void Runner::call_host(const Command& call) {
  std::vector<Tensor> copies;
  std::vector<void*> addresses;
  for (const Place& place : call.places) {
    if (addresses.size() >= call.fetched) {
      addresses.push_back(static_cast<std::byte*>(memories_[place.memory]) + place.offset);
      continue;
    }
    addresses.push_back(copies.emplace_back(Tensor::allocate({u8, {place.bytes}})).data);
    if (place.bytes > 0) device_->download(addresses.back(), memories_[place.memory], place.offset, place.bytes);
  }
  plan_.module->host_calls[call.index](addresses.data());
}

void Runner::execute(const Commands& commands) {
  if (!plan_.updates_inputs) throw_if_stopped();
  for (const Command& command : commands) {
    switch (command.action) {
      case kernel::Action::launch:
        arguments_.clear();
        for (const auto& [kind, value] : command.arguments) {
          arguments_.push_back(kind == Argument::Kind::memory    ? reinterpret_cast<std::uintptr_t>(memories_[value])
                               : kind == Argument::Kind::counter ? counters_[value]
                                                                 : value);
        }
        code_->launch(command.index, command.count, arguments_);
        break;
      case kernel::Action::loop:
        for (counters_.push_back(0); counters_.back() < command.count; ++counters_.back()) execute(command.body);
        counters_.pop_back();
        break;
      case kernel::Action::repeat:
        while (read<std::uint8_t>(command.places[0]) != 0) execute(command.body);
        break;
      case kernel::Action::branch:
        execute(read<std::int32_t>(command.places[0]) <= command.count ? command.body : command.otherwise);
        break;
      case kernel::Action::call: call_host(command); break;
      default: bug("the host has a step of a kernel's");
    }
  }
}

}  // namespace cotan::gpu
