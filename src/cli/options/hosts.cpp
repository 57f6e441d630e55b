#include "cli/options/hosts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "link/transport.hpp"
#include "os/self.hpp"
#include "plan/allocation.hpp"
#include "plan/host_files.hpp"

namespace muster::cli {
namespace {

using plan::HostEntries;

void append_hosts(HostEntries& to, HostEntries more) {
  if (to.size() + more.size() > plan::most_host_entries) {
    throw UsageError(
        fmt::format("the hosts are past the limit of {} entries", plan::most_host_entries));
  }
  if (to.empty()) return to.swap(more);
  std::ranges::move(more, std::back_inserter(to));
}

class HostSettler {
 public:
  HostSettler(Draft& draft, HostUse use) : draft_(draft), use_(use) {
    if (use == HostUse::pooled_job || !draft.use_allocation) return;
    allocation_ =
        plan::find_allocation(draft.surroundings.environment,
                              [&](const std::string& path) { return draft.read_file(path); });
    if (allocation_ && draft.policy.oversubscribe == true) {
      for (plan::HostEntry& host : allocation_->hosts) host.max_slots.reset();
    }
  }

  void settle() {
    HostEntries common = read(draft_.hosts);
    HostEntries named;
    for (Section& section : draft_.sections) {
      section.app.hosts = read(section.hosts);
      append_hosts(named, section.app.hosts);
    }
    const auto lacks_hosts = [](const Section& section) { return section.app.hosts.empty(); };
    const bool common_needed = std::ranges::any_of(draft_.sections, lacks_hosts);
    if (common_needed && common.empty() && draft_.default_hosts && use_ != HostUse::pooled_job) {
      common = read_source(*draft_.default_hosts);
    }
    if (!common_needed) common.clear();
    if (draft_.listing.kind != plan::Listing::Kind::none) read_listing(common, named);

    if (use_ == HostUse::pooled_job) {
      for (Section& section : draft_.sections) {
        section.app.hosts = plan::merge_hosts(lacks_hosts(section) ? common : section.app.hosts);
      }
      return;
    }
    if (common_needed && common.empty() && allocation_) common = allocation_->hosts;
    // As with `muster ./manager : -H a,b ./worker`.
    const bool starts_here = !named.empty() && lacks_hosts(draft_.sections.front());
    if (common.empty() && (starts_here || (named.empty() && draft_.default_slots))) {
      common = {{.name = os::host_name(), .slots = draft_.default_slots}};
    }
    fill_pool(common, named);
    choose_starter();
  }

 private:
  [[nodiscard]] HostEntries read_source(const HostSource& source) const {
    using Kind = HostSource::Kind;
    const wire::Personality personality = draft_.job.personality;
    const bool as_hydra = personality == wire::Personality::both
                              ? source.kind == Kind::machinefile
                              : personality == wire::Personality::hydra;
    std::optional<std::uint32_t> bare = draft_.default_slots;
    if (!bare && use_ != HostUse::pool && (as_hydra || source.kind == Kind::list)) bare = 1;
    if (source.kind == Kind::list) return plan::read_host_list(source.text, bare);
    return plan::read_hostfile(draft_.read_file(source.text), source.text, bare);
  }

  // With their repeats. A list beside a file chooses from it.
  [[nodiscard]] HostEntries read(const std::vector<HostSource>& sources) const {
    HostEntries listed;
    HostEntries filed;
    std::string_view file;
    for (const HostSource& source : sources) {
      HostEntries entries = read_source(source);
      if (entries.empty()) throw UsageError(source.text + ": the file names no host");
      append_hosts(source.kind == HostSource::Kind::list ? listed : filed, std::move(entries));
      if (source.kind != HostSource::Kind::list) file = source.text;
    }
    if (listed.empty()) return filed;
    if (filed.empty()) return listed;
    return plan::narrow_hosts(std::move(listed), plan::merge_hosts(std::move(filed)), file);
  }

  // Where nothing else names hosts, the listing's are the job's.
  void read_listing(HostEntries& common, const HostEntries& named) {
    const std::string& file = draft_.listing.file;
    std::vector<plan::Pin>& pins = draft_.policy.mapping.pins;
    if (draft_.listing.kind == plan::Listing::Kind::rankfile) {
      pins = plan::read_rankfile(draft_.read_file(file), file);
    } else if (!file.empty()) {
      pins = plan::pins_in_sequence(plan::read_hostfile(draft_.read_file(file), file, 1), file);
    } else {
      pins = plan::pins_in_sequence(named.empty() ? common : named, "--map-by seq");
    }
    if (pins.empty()) throw UsageError("--map-by seq needs hosts, one for each rank");
    if (!common.empty() || !named.empty() || allocation_ || use_ == HostUse::pooled_job) return;
    common.reserve(pins.size());
    for (const plan::Pin& pin : pins) {
      if (!pin.host.starts_with('+')) common.push_back({.name = pin.host, .slots = 1});
    }
  }

  // Each host once, and inside the allocation if there is one.
  [[nodiscard]] HostEntries resolve(HostEntries entries) const {
    for (plan::HostEntry& entry : entries) {
      if (allocation_ && entry.name == "localhost" &&
          allocation_->hosts.front().name != entry.name) {
        entry.name = os::host_name();
      } else if (!allocation_ && entry.name.starts_with('+')) {
        throw UsageError(fmt::format("host {} needs a hostfile or an allocation", entry.name));
      }
    }
    if (!allocation_ || entries.empty()) return plan::merge_hosts(std::move(entries));
    return plan::narrow_hosts(std::move(entries), allocation_->hosts,
                              fmt::format("the {} allocation", allocation_->scheduler));
  }

  void fill_pool(const HostEntries& common, const HostEntries& named) {
    HostEntries& pool = draft_.launch.pool.hosts = resolve(common);
    std::set<std::string> known;
    if (!named.empty()) {
      for (const plan::HostEntry& entry : pool) known.insert(entry.name);
    }
    for (plan::HostEntry& entry : resolve(named)) {
      if (!known.contains(entry.name)) pool.push_back(std::move(entry));
    }
    if (draft_.sections.size() == 1) {
      draft_.section().app.hosts = turns_of(named.empty() ? common : named);
      return;
    }
    for (Section& section : draft_.sections) section.app.hosts = resolve(section.app.hosts);
  }

  // A machinefile that comes back to a host, as in "a b a b", gives the order of the ranks. Empty
  // if the pool's order says as much.
  [[nodiscard]] HostEntries turns_of(const HostEntries& entries) const {
    const auto is_machinefile = [](const std::vector<HostSource>& sources) {
      return sources.size() == 1 && sources.front().kind == HostSource::Kind::machinefile;
    };
    if (!is_machinefile(draft_.hosts) && !is_machinefile(draft_.section().hosts)) return {};
    HostEntries turns;
    for (const plan::HostEntry& entry : entries) {
      if (!entry.slots) return {};
      if (turns.empty() || turns.back().name != entry.name) {
        turns.push_back(entry);
      } else {
        turns.back().slots = std::min(turns.back().slots.value_or(0) + *entry.slots, limits::ranks);
      }
    }
    const bool counted = draft_.ranks_per_host > 0 || draft_.policy.mapping.per_object > 0;
    return turns.size() > draft_.launch.pool.hosts.size() && !counted ? turns : HostEntries{};
  }

  void choose_starter() {
    using Starter = wire::StartSpec::Starter;
    wire::StartSpec& start = draft_.start;
    const bool in_slurm = allocation_ && allocation_->scheduler == "Slurm";
    start.starter = draft_.starter.value_or(in_slurm ? Starter::slurm : Starter::shell);
    std::vector<std::string> more = draft_.starter_arguments;
    if (start.starter == Starter::slurm) {
      if (more != start.srun_arguments) {
        start.srun_arguments.insert(start.srun_arguments.end(), more.begin(), more.end());
      }
    } else {
      std::erase(more, "--external-launcher");  // Slurm sets it, for srun.
      if (draft_.forward_x) more.emplace_back("-X");
      more.insert(more.begin(), draft_.shell_arguments.begin(), draft_.shell_arguments.end());
      start.shell.insert(start.shell.end(), more.begin(), more.end());
    }
    if (!start.include_transports.empty() || !start.exclude_transports.empty()) {
      const link::Transports checked(start.include_transports, start.exclude_transports);
    }
  }

  Draft& draft_;
  HostUse use_;
  std::optional<plan::Allocation> allocation_;
};

}  // namespace

void settle_hosts(Draft& draft, HostUse use) { HostSettler(draft, use).settle(); }

}  // namespace muster::cli
