#include "pmix/job_name.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace muster::pmix {
namespace {

constexpr std::string_view name_prefix = "muster-";
// Open MPI keeps N in 15 bits, and reads no further than its digits, so the rest follows a "+".
constexpr JobId ordinals = 32767;

// Bob Jenkins's one-at-a-time hash.
std::uint32_t jenkins_hash(std::string_view text) {
  std::uint32_t hash = 0;
  for (const char letter : text) {
    hash += static_cast<std::uint8_t>(letter);
    hash += hash << 10U;
    hash ^= hash >> 6U;
  }
  hash += hash << 3U;
  hash ^= hash >> 11U;
  return hash + (hash << 15U);
}

}  // namespace

std::optional<JobName> JobName::parse(std::string_view text) {
  if (!text.starts_with(name_prefix)) return std::nullopt;
  const auto halves = split(text.substr(name_prefix.size()), '@');
  const auto dash = halves.front().rfind('-');
  if (halves.size() != 2 || dash == std::string_view::npos) return std::nullopt;
  const auto counts = split(halves[1], '+');
  const auto family = parse_number<JobId>(halves[0].substr(dash + 1));
  const auto ordinal = parse_number<JobId>(counts[0]);
  const auto laps = counts.size() == 1 ? std::optional<JobId>(0) : parse_number<JobId>(counts[1]);
  if (!family || !ordinal || !laps) return std::nullopt;
  JobName name{std::string(halves[0].substr(0, dash)), *family,
               *family + *ordinal - 1 + (*laps * ordinals)};
  if (name.text() != text) return std::nullopt;
  return name;
}

std::string JobName::family_text() const {
  return fmt::format("{}{}-{}", name_prefix, pool, family);
}

std::string JobName::text() const {
  const JobId laps = (job - family) / ordinals;
  return fmt::format("{}@{}{}", family_text(), ((job - family) % ordinals) + 1,
                     laps == 0 ? "" : fmt::format("+{}", laps));
}

std::array<std::uint32_t, 2> JobName::open_mpi_numbers() const {
  const std::uint32_t hash = jenkins_hash(family_text());
  return {jenkins_hash(text()) & ~0x8000U,
          (((hash >> 16U) ^ hash) << 16U) | (((job - family) % ordinals) + 1)};
}

}  // namespace muster::pmix
