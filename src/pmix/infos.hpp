#pragma once

#include <pmix_common.h>

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/id_set.hpp"
#include "base/ids.hpp"
#include "base/result.hpp"

// libpmix's structures, to and from C++. Their layout is the same in every release, unlike the
// functions and macros that fill them.
namespace muster::pmix {

struct Proc {
  std::string job;  // The namespace.
  Rank rank = 0;

  static Proc of(const pmix_proc_t& proc) { return {proc.nspace, proc.rank}; }
  [[nodiscard]] pmix_proc_t raw() const;
};

// Processes by namespace. Nothing stands for all of a job's ranks.
using Members = std::map<std::string, std::optional<IdSet>>;
Members members_of(std::span<const pmix_proc_t> procs);

pmix_status_t status_of(const Failure& failure);
template <class T>
pmix_status_t status_of(const Result<T>& result) {
  return result ? PMIX_SUCCESS : status_of(result.failure());
}

std::vector<std::string> strings_of(const char* const* argv);
std::optional<std::int64_t> number_of(const pmix_value_t& value);

// What a caller passed along. It is only valid during the call.
class Directives {
 public:
  Directives(const pmix_info_t* infos, std::size_t count) : infos_(infos, count) {}

  [[nodiscard]] const pmix_value_t* find(std::string_view key) const;
  [[nodiscard]] bool flag(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> number(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> text(std::string_view key) const;
  [[nodiscard]] auto begin() const { return infos_.begin(); }
  [[nodiscard]] auto end() const { return infos_.end(); }

 private:
  std::span<const pmix_info_t> infos_;
};

// An array to pass to libpmix, with everything that it points to.
class Infos {
 public:
  // The value is for the caller to fill in.
  pmix_value_t& add(std::string_view key, pmix_data_type_t type);
  Infos& flag(std::string_view key, bool value = true);
  Infos& u16(std::string_view key, std::size_t value);
  Infos& u32(std::string_view key, std::size_t value);
  Infos& size(std::string_view key, std::size_t value);
  Infos& rank(std::string_view key, Rank value);
  Infos& text(std::string_view key, std::string value);
  Infos& proc(std::string_view key, const Proc& value);
  Infos& nest(std::string_view key, Infos inner);
  template <class Element>
  Infos& array(std::string_view key, pmix_data_type_t type, std::vector<Element> elements) {
    auto& kept = keep(std::move(elements));
    add(key, PMIX_DATA_ARRAY).data.darray =
        &keep(pmix_data_array_t{type, kept.size(), kept.data()});
    return *this;
  }

  // The value stays where it is for as long as this or a copy lives.
  template <class T>
  T& keep(T value) {
    auto kept = std::make_shared<T>(std::move(value));
    kept_.push_back(kept);
    return *kept;
  }

  pmix_info_t* data() { return infos_.data(); }
  [[nodiscard]] std::size_t count() const { return infos_.size(); }

 private:
  std::vector<pmix_info_t> infos_;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace muster::pmix
