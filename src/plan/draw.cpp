#include "plan/draw.hpp"

#include <fmt/core.h>

#include <map>

#include "plan/host_list.hpp"

namespace muster::plan {
namespace {

constexpr std::uint32_t most_ranks_drawn_singly = 1024;

// A host's hardware threads, by core and package.
class Sketch {
 public:
  explicit Sketch(const Topology& topology) {
    for (const IdSet& package : topology.parts(Level::package)) {
      blank_ += '[';
      for (const IdSet& core : topology.within(package).parts(Level::core)) {
        if (blank_.back() != '[') blank_ += '/';
        for (const auto cpu : core) {
          columns_[cpu] = blank_.size();
          blank_ += '.';
        }
      }
      blank_ += ']';
    }
  }

  // A rank that is not bound may run anywhere.
  [[nodiscard]] std::string with(const IdSet& cpus) const {
    std::string text = blank_;
    for (const auto& [cpu, column] : columns_) {
      if (cpus.empty() || cpus.contains(cpu)) text[column] = cpus.empty() ? '~' : 'B';
    }
    return text;
  }

 private:
  std::string blank_;
  std::map<IdSet::Id, std::size_t> columns_;
};

std::string describe_seat(const Seat& seat, const Topology& topology) {
  std::string text = seat.cpus.empty() ? "not bound" : "CPUs " + seat.cpus.text();
  if (!seat.memory_nodes.empty()) text += "  memory " + seat.memory_nodes.text();
  for (const auto gpu : seat.gpus) {
    text += (gpu == seat.gpus.front() ? "  GPUs " : ",") + topology.gpus.at(gpu).id;
  }
  return text;
}

void draw_host(std::string& out, const Host& host, const std::vector<Rank>& ranks,
               const Seating& seating) {
  const std::uint32_t slots = slots_of(host);
  out += fmt::format("host {}: {} rank{} on {} slot{}{}\n", host.entry.name, ranks.size(),
                     ranks.size() == 1 ? "" : "s", slots, slots == 1 ? "" : "s",
                     seating.oversubscribed ? ", oversubscribed" : "");
  const Sketch sketch(*host.topology);
  const std::size_t width = std::to_string(ranks.back()).size();
  for (std::size_t local = 0; local < ranks.size(); ++local) {
    const Seat& seat = seating.seats[local];
    out += fmt::format("  rank {:<{}}  {}  {}\n", ranks[local], width, sketch.with(seat.cpus),
                       describe_seat(seat, *host.topology));
  }
}

}  // namespace

std::string draw(const Plan& plan, std::span<const Host> hosts) {
  std::map<HostId, const Host*> by_id;
  for (const Host& host : hosts) by_id[host.id] = &host;
  const bool singly = plan.size() <= most_ranks_drawn_singly;
  std::string out;
  Node node = 0;
  for (const Plan::Run& run : plan.runs) {
    std::vector<std::string_view> alike;
    for (std::uint32_t index = 0; index < run.nodes; ++index, ++node) {
      const Host& host = *by_id.at(run.first_host + index);
      if (singly || index == 0) {
        draw_host(out, host, plan.ranks_on(node), plan.seatings[run.seating]);
      } else {
        alike.push_back(host.entry.name);
      }
    }
    if (!alike.empty()) out += fmt::format("hosts {}: the same\n", compress_hosts(alike));
  }
  return out;
}

}  // namespace muster::plan
