// Parsers that open files themselves.
#include "os/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "cli/batch/batch_file.hpp"
#include "cli/options/launch.hpp"
#include "fuzz/parsers.hpp"
#include "plan/place.hpp"
#include "tune/mca.hpp"
#include "tune/program_file.hpp"

namespace muster::fuzz {
namespace {

// A folder whose only file, "f", has that content.
const std::string& folder_with(std::string_view content) {
  static const os::TemporaryFolder folder(std::filesystem::temp_directory_path() /
                                          fmt::format("muster-fuzz-{}", ::getpid()));
  os::write_private_file(folder.path() + "/f", content);
  return folder.path();
}

void stay_in_folder(std::string_view input) {
  if (input.find('/') != std::string_view::npos) throw UsageError("it may name another folder");
}

// Lists of very many hosts are host_list's to try. Here they would take all the time.
void stay_small(std::string_view input) {
  std::size_t digits = 0;
  for (const std::string_view piece : split(input, ']')) {
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    digits += std::ranges::count_if(cut(piece, '[').second, is_digit);
  }
  if (digits > 4) throw UsageError("it may name very many hosts");
}

std::shared_ptr<const plan::Topology> two_packages() {
  auto topology = std::make_shared<plan::Topology>();
  topology->cpus = IdSet::span(0, 8);
  for (IdSet::Id first = 0; first < 8; first += 2) {
    topology->objects.push_back({.level = plan::Level::core, .cpus = IdSet::span(first, 2)});
  }
  for (IdSet::Id first = 0; first < 8; first += 4) {
    topology->objects.push_back({.level = plan::Level::package, .cpus = IdSet::span(first, 4)});
  }
  return topology;
}

// Values that parse may still trip up the placement. Large jobs would only slow the fuzzer.
void place_if_small(const cli::Launch& launch) {
  static constexpr std::uint32_t small = 64;
  std::vector<plan::HostEntry> entries = launch.pool.hosts;
  if (entries.empty()) entries.push_back({.name = "here"});
  const auto large = [](const plan::HostEntry& entry) { return entry.slots > small; };
  const plan::Mapping& mapping = launch.job.policy.mapping;
  if (entries.size() > small || std::ranges::any_of(entries, large) ||
      std::max(mapping.per_object, mapping.per_turn) > small) {
    return;
  }
  for (const plan::App& app : launch.job.apps) {
    if (app.count > small || std::ranges::any_of(app.hosts, large)) return;
  }
  std::vector<plan::Host> hosts;
  hosts.reserve(entries.size());
  const auto topology = two_packages();
  for (HostId id = 0; id < entries.size(); ++id) hosts.push_back({id, entries[id], topology});
  (void)plan::place(launch.job.apps, launch.job.policy, hosts);
}

}  // namespace

// The first line is `[NAME=VALUE...] ARGUMENTS`; the rest is the file "f".
void options(std::string_view input) {
  stay_in_folder(input);
  stay_small(input);
  const auto [line, rest] = cut(input, '\n');
  if (line.find('\0') != std::string_view::npos) throw UsageError("no argument holds a NUL");
  cli::Surroundings surroundings{.directory = folder_with(rest)};
  const std::vector<std::string> all = split_words(line);
  std::span<const std::string> arguments = all;
  for (; !arguments.empty() && !arguments[0].starts_with('-'); arguments = arguments.subspan(1)) {
    const auto [name, value] = cut(arguments[0], '=');
    if (value.empty()) break;
    surroundings.environment.emplace(name, value);
  }
  const cli::Launch launch = cli::parse_launch(arguments, surroundings);
  if (launch.printout) return;
  require(!launch.job.apps.empty(), "a job has a section");
  for (const plan::App& app : launch.job.apps) {
    require(!app.argv.empty() && app.count != 0U, "a section has a program and ranks");
  }
  place_if_small(launch);
}

void batch_file(std::string_view input) {
  stay_in_folder(input);
  stay_small(input);
  const cli::Surroundings surroundings{.directory = folder_with("a:2\n"), .in_batch = true};
  for (const cli::BatchJob& job : cli::parse_batch(input, "jobs", surroundings).jobs) {
    try {
      (void)cli::parse_batch_job(split_words(job.command), surroundings);
    } catch (const Error&) {
      require(false, "a line that passed the check is still good when its turn comes");
    }
  }
}

void mca_file(std::string_view input) {
  const std::string& folder = folder_with("");
  os::write_private_file(folder + "/openmpi-mca-params.conf", input);
  const auto possible = tune::McaParameters::of("libmpi.so", {{"OPAL_SYSCONFDIR", folder}});
  if (possible.empty()) throw UsageError("it names other files");
  const auto excluded = possible.front().excluding("btl", {"ofi"});
  require(!excluded || excluded->contains("ofi"), "what is to be excluded is");
  (void)possible.front().asks_for("ofi");
}

void program_file(std::string_view input) {
  if (tune::ProgramFile(folder_with(input) + "/f").linkage().needed.empty()) {
    throw UsageError("it needs no library");
  }
}

}  // namespace muster::fuzz
