#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "wire/job.hpp"

namespace muster::pmix {

// A job among those of all pools. As text it is the job's PMIx namespace: "muster-POOL-FAMILY@N".
struct JobName {
  std::string pool;
  JobId family = 0;
  JobId job = 0;

  static JobName of(const wire::Launch& launch) {
    return {launch.pool_token, launch.family, launch.job};
  }
  static std::optional<JobName> parse(std::string_view text);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string family_text() const;
  [[nodiscard]] JobName relative(JobId other) const { return {pool, family, other}; }
  // The numbers that Open MPI 4 and 5 make of the namespace. Their port names start with one.
  [[nodiscard]] std::array<std::uint32_t, 2> open_mpi_numbers() const;

  auto operator<=>(const JobName&) const = default;
};

}  // namespace muster::pmix
