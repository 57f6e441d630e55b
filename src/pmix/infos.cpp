#include "pmix/infos.hpp"

namespace muster::pmix {

pmix_proc_t Proc::raw() const {
  pmix_proc_t proc{.rank = rank};
  job.copy(proc.nspace, PMIX_MAX_NSLEN);
  return proc;
}

Members members_of(std::span<const pmix_proc_t> procs) {
  Members members;
  for (const pmix_proc_t& proc : procs) {
    auto& ranks = members.try_emplace(proc.nspace, IdSet{}).first->second;
    if (proc.rank == PMIX_RANK_WILDCARD) ranks.reset();
    if (ranks) ranks->insert(proc.rank);
  }
  return members;
}

pmix_status_t status_of(const Failure& failure) {
  switch (failure.kind) {
    case Failure::Kind::invalid:
      return PMIX_ERR_BAD_PARAM;
    case Failure::Kind::not_found:
      return PMIX_ERR_NOT_FOUND;
    case Failure::Kind::exists:
      return PMIX_ERR_DUPLICATE_KEY;
    case Failure::Kind::denied:
      return PMIX_ERR_NO_PERMISSIONS;
    case Failure::Kind::timeout:
      return PMIX_ERR_TIMEOUT;
    case Failure::Kind::unreachable:
      return PMIX_ERR_UNREACH;
    case Failure::Kind::unsupported:
      return PMIX_ERR_NOT_SUPPORTED;
    case Failure::Kind::failed:
      break;
  }
  return PMIX_ERROR;
}

std::vector<std::string> strings_of(const char* const* argv) {
  std::vector<std::string> strings;
  for (; argv != nullptr && *argv != nullptr; ++argv) strings.emplace_back(*argv);
  return strings;
}

std::optional<std::int64_t> number_of(const pmix_value_t& value) {
  switch (value.type) {
    case PMIX_INT8:
      return value.data.int8;
    case PMIX_INT16:
      return value.data.int16;
    case PMIX_INT:
    case PMIX_INT32:
    case PMIX_PID:
    case PMIX_STATUS:
      return value.data.int32;
    case PMIX_INT64:
    case PMIX_UINT64:
      return value.data.int64;
    case PMIX_UINT8:
    case PMIX_DATA_RANGE:
    case PMIX_PERSIST:
      return value.data.uint8;
    case PMIX_UINT16:
      return value.data.uint16;
    case PMIX_UINT:
    case PMIX_UINT32:
    case PMIX_PROC_RANK:
      return value.data.uint32;
    case PMIX_SIZE:
      return static_cast<std::int64_t>(value.data.size);
    default:
      return std::nullopt;
  }
}

const pmix_value_t* Directives::find(std::string_view key) const {
  for (const pmix_info_t& info : infos_) {
    if (key == info.key) return &info.value;
  }
  return nullptr;
}

bool Directives::flag(std::string_view key) const {
  const pmix_value_t* const value = find(key);
  return value != nullptr &&
         (value->type == PMIX_UNDEF || (value->type == PMIX_BOOL && value->data.flag));
}

std::optional<std::int64_t> Directives::number(std::string_view key) const {
  const pmix_value_t* const value = find(key);
  return value == nullptr ? std::nullopt : number_of(*value);
}

std::optional<std::string> Directives::text(std::string_view key) const {
  const pmix_value_t* const value = find(key);
  if (value == nullptr || value->type != PMIX_STRING || value->data.string == nullptr) {
    return std::nullopt;
  }
  return value->data.string;
}

pmix_value_t& Infos::add(std::string_view key, pmix_data_type_t type) {
  pmix_info_t& info = infos_.emplace_back();
  key.copy(info.key, PMIX_MAX_KEYLEN);
  info.value.type = type;
  return info.value;
}

Infos& Infos::flag(std::string_view key, bool value) {
  add(key, PMIX_BOOL).data.flag = value;
  return *this;
}

Infos& Infos::u16(std::string_view key, std::size_t value) {
  add(key, PMIX_UINT16).data.uint16 = static_cast<std::uint16_t>(value);
  return *this;
}

Infos& Infos::u32(std::string_view key, std::size_t value) {
  add(key, PMIX_UINT32).data.uint32 = static_cast<std::uint32_t>(value);
  return *this;
}

Infos& Infos::size(std::string_view key, std::size_t value) {
  add(key, PMIX_SIZE).data.size = value;
  return *this;
}

Infos& Infos::rank(std::string_view key, Rank value) {
  add(key, PMIX_PROC_RANK).data.rank = value;
  return *this;
}

Infos& Infos::text(std::string_view key, std::string value) {
  add(key, PMIX_STRING).data.string = keep(std::move(value)).data();
  return *this;
}

Infos& Infos::proc(std::string_view key, const Proc& value) {
  add(key, PMIX_PROC).data.proc = &keep(value.raw());
  return *this;
}

Infos& Infos::nest(std::string_view key, Infos inner) {
  keep(std::move(inner.kept_));
  return array(key, PMIX_INFO, std::move(inner.infos_));
}

}  // namespace muster::pmix
