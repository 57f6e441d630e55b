#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/environment.hpp"

namespace muster {

// An environment in one piece, for its way from the caller to the ranks: a job is copied and
// encoded several times, and a map of strings would be most of that work.
class PackedEnvironment {
 public:
  PackedEnvironment() = default;
  explicit PackedEnvironment(const Environment& environment);

  [[nodiscard]] Environment unpack() const;
  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  void serialize(auto& archive) { archive(entries_); }

 private:
  std::string entries_;  // "NAME=value" after a zero byte each, sorted by name.
};

}  // namespace muster
