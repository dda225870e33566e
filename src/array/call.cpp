#include "array/call.h"

#include "array/array_data.h"

namespace cotan::detail {
namespace {

thread_local const Call* outermost = nullptr;

class LocatedError : public Error {
 public:
  using Error::Error;
};

}  // namespace

Call::Call(std::string_view op, Where where) : op_(op), where_(where) {
  if (outermost == nullptr) outermost = this;
}

Call::Call(std::string_view op, const Operand& first) : Call(op, first.where()) { data_of(first); }

Call::~Call() {
  if (outermost == this) outermost = nullptr;
}

std::string Call::message(std::string_view problem) const {
  const std::string op = fmt::format("{}: ", op_);
  if (problem.starts_with(op)) problem.remove_prefix(op.size());
  if (where_.line() == 0) return fmt::format("{}{}", op, problem);
  return fmt::format("{}:{}: {}{}", where_.file_name(), where_.line(), op, problem);
}

Callback::Callback() : suspended_(std::exchange(outermost, nullptr)) {}

Callback::~Callback() { outermost = suspended_; }

void throw_refusal(std::string_view problem) {
  throw LocatedError(outermost == nullptr ? std::string(problem) : outermost->message(problem));
}

void rethrow_located() {
  try {
    throw;
  } catch (const LocatedError&) {
    throw;
  } catch (const Error& error) {
    throw_refusal(error.what());
  }
}

}  // namespace cotan::detail
