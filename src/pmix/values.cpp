#include "pmix/values.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstdlib>

#include "base/text.hpp"

namespace muster::pmix {
namespace {

using Type = wire::Value::Type;

bool is_wide_unsigned(pmix_data_type_t type) { return type == PMIX_UINT64 || type == PMIX_SIZE; }

// Any other type is opaque to all but PMIx clients.
Bytes pack_value(const Api& api, pmix_value_t value) {
  pmix_data_buffer_t buffer{};
  api.PMIx_Data_pack(nullptr, &buffer, &value, 1, PMIX_VALUE);
  const std::unique_ptr<char, void (*)(void*)> owner(buffer.base_ptr, std::free);
  return {buffer.base_ptr, buffer.base_ptr + buffer.bytes_used};
}

pmix_value_t unpack_value(const Api& api, Bytes bytes, Infos& owner) {
  pmix_data_buffer_t buffer{bytes.data(), bytes.data() + bytes.size(), bytes.data(), bytes.size(),
                            bytes.size()};
  const auto destruct =
      reinterpret_cast<void (*)(pmix_value_t*)>(api.file.find("PMIx_Value_destruct"));
  pmix_value_t& value = owner.keep(pmix_value_t{});
  std::int32_t count = 1;
  api.PMIx_Data_unpack(nullptr, &buffer, &value, &count, PMIX_VALUE);
  owner.keep(std::shared_ptr<void>(nullptr, [destruct, copy = value](void*) mutable {
    if (destruct != nullptr) destruct(&copy);
  }));
  return value;
}

pmix_value_t integer_value(const wire::Value& value) {
  pmix_value_t result{.type =
                          value.pmix_type == 0 ? pmix_data_type_t{PMIX_INT64} : value.pmix_type};
  // The narrower members of the union are the low bytes of the widest.
  static_assert(std::endian::native == std::endian::little);
  if (is_wide_unsigned(result.type)) {
    result.data.uint64 = parse_number<std::uint64_t>(value.bytes).value_or(0);
  } else {
    result.data.int64 = parse_number<std::int64_t>(value.bytes).value_or(0);
  }
  return result;
}

}  // namespace

wire::Value to_wire(const Api& api, const pmix_value_t& value) {
  const auto& data = value.data;
  switch (value.type) {
    case PMIX_STRING:
      return {Type::text, data.string == nullptr ? "" : data.string, value.type};
    case PMIX_BYTE_OBJECT:
      return {Type::bytes, Bytes(data.bo.bytes, data.bo.bytes + data.bo.size), value.type};
    case PMIX_BOOL:
      return {Type::boolean, data.flag ? "true" : "false", value.type};
    case PMIX_FLOAT:
      return {Type::real, fmt::format("{}", data.fval), value.type};
    case PMIX_DOUBLE:
      return {Type::real, fmt::format("{}", data.dval), value.type};
    default:
      break;
  }
  if (is_wide_unsigned(value.type)) return {Type::integer, std::to_string(data.uint64), value.type};
  if (const auto number = number_of(value))
    return {Type::integer, std::to_string(*number), value.type};
  return {Type::bytes, pack_value(api, value), PMIX_VALUE};
}

pmix_value_t from_wire(const Api& api, wire::Value value, Infos& owner) {
  switch (value.type) {
    case Type::text:
      return {PMIX_STRING, {.string = owner.keep(std::move(value.bytes)).data()}};
    case Type::boolean:
      return {PMIX_BOOL, {.flag = value.bytes == "true"}};
    case Type::integer:
      return integer_value(value);
    case Type::real:
      if (value.pmix_type == PMIX_FLOAT) {
        return {PMIX_FLOAT, {.fval = static_cast<float>(parse_real(value.bytes).value_or(0))}};
      }
      return {PMIX_DOUBLE, {.dval = parse_real(value.bytes).value_or(0)}};
    case Type::bytes:
      break;
  }
  if (value.pmix_type == PMIX_VALUE) return unpack_value(api, std::move(value.bytes), owner);
  Bytes& bytes = owner.keep(std::move(value.bytes));
  return {PMIX_BYTE_OBJECT, {.bo = {bytes.data(), bytes.size()}}};
}

}  // namespace muster::pmix
