// The small structs of cotan::nn, as the named tuples of cotan.nn, which are trees.
#pragma once

#include <cotan/nn.h>

#include "casters.h"

namespace cotan::python {

template <class Struct>
inline constexpr auto kRecordName = nullptr;
template <>
inline constexpr auto kRecordName<nn::Variables> = nb::detail::const_name("Variables");
template <>
inline constexpr auto kRecordName<nn::KvCache> = nb::detail::const_name("KvCache");
template <>
inline constexpr auto kRecordName<nn::Recurrence> = nb::detail::const_name("Recurrence");
template <>
inline constexpr auto kRecordName<nn::RecurrentResult> = nb::detail::const_name("RecurrentResult");

}  // namespace cotan::python

namespace nanobind::detail {

template <class Struct>
struct record_caster {
  NB_TYPE_CASTER(Struct, const_name("cotan.nn._records.") + cotan::python::kRecordName<Struct>)

  static auto copy_of_fields(const Struct& record) {
    return std::apply([](const auto&... fields) { return std::tuple(fields...); }, cotan_fields(record));
  }

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    decltype(copy_of_fields(value)) fields;
    if (!try_cast(source, fields)) return false;
    cotan_fields(value) = std::move(fields);
    return true;
  }
  static handle from_cpp(const Struct& record, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    try {
      const object type = cotan::python::from_package("cotan.nn._records", cotan::python::kRecordName<Struct>.text);
      return type.attr("_make")(copy_of_fields(record)).release();
    } catch (const std::exception&) {
      return {};
    }
  }
};
template <>
struct type_caster<cotan::nn::Variables> : record_caster<cotan::nn::Variables> {};
template <>
struct type_caster<cotan::nn::KvCache> : record_caster<cotan::nn::KvCache> {};
template <>
struct type_caster<cotan::nn::Recurrence> : record_caster<cotan::nn::Recurrence> {};
template <>
struct type_caster<cotan::nn::RecurrentResult> : record_caster<cotan::nn::RecurrentResult> {};

}  // namespace nanobind::detail
