#include "plan/draw.hpp"

#include <fmt/format.h>

#include <map>
#include <unordered_map>

#include "base/json.hpp"
#include "base/text.hpp"
#include "plan/cores.hpp"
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

// A node's host and seats.
struct Stand {
  const Host* host = nullptr;
  const Seating* seating = nullptr;
  bool like_previous = false;
};

std::vector<Stand> stands_of(const Plan& plan, std::span<const Host> hosts) {
  std::unordered_map<HostId, const Host*> by_id;
  for (const Host& host : hosts) by_id[host.id] = &host;
  std::vector<Stand> stands;
  for (const Plan::Run& run : plan.runs) {
    for (std::uint32_t index = 0; index < run.nodes; ++index) {
      stands.push_back({by_id.at(run.first_host + index), &plan.seatings[run.seating], index > 0});
    }
  }
  return stands;
}

// Visits each rank, with its node, in order.
void for_each_rank(const Plan& plan, auto visit) {
  Rank rank = 0;
  for (const Plan::Block& block : plan.blocks) {
    for (std::uint32_t turn = 0; turn < block.rounds * block.nodes; ++turn) {
      for (std::uint32_t step = 0; step < block.width; ++step) {
        visit(rank++, block.first_node + turn % block.nodes);
      }
    }
  }
}

std::string json_numbers(const IdSet& ids) {
  return fmt::format("[{}]", fmt::join(ids.begin(), ids.end(), ","));
}

// The end of each rank's object, by local rank.
std::vector<std::string> json_seats(const Stand& stand) {
  const Topology& topology = *stand.host->topology;
  const std::vector<IdSet> cores = topology.parts(Level::core);
  std::vector<std::string> texts;
  for (const Seat& seat : stand.seating->seats) {
    const IdSet& cpus = seat.cpus.empty() ? topology.cpus : seat.cpus;
    std::string gpus;
    for (const auto gpu : seat.gpus) {
      gpus.append(gpus.empty() ? "" : ",").append(json_string(topology.gpus.at(gpu).id));
    }
    texts.push_back(fmt::format(
        R"("local_rank":{},"bound":{},"cpus":{},"cores":{},"memory_nodes":{},"gpus":[{}]}})",
        texts.size(), !seat.cpus.empty(), json_numbers(cpus), json_numbers(numbers_of(cores, cpus)),
        json_numbers(seat.memory_nodes), gpus));
  }
  return texts;
}

}  // namespace

std::string draw_host(const Host& host, std::span<const Rank> ranks, const Seating& seating) {
  std::string out = fmt::format("host {}: {} on {}{}\n", host.entry.name,
                                count_of(ranks.size(), "rank"), count_of(slots_of(host), "slot"),
                                seating.oversubscribed ? ", oversubscribed" : "");
  const Sketch sketch(*host.topology);
  const std::size_t width = std::to_string(ranks.back()).size();
  for (std::size_t local = 0; local < ranks.size(); ++local) {
    const Seat& seat = seating.seats[local];
    out += fmt::format("  rank {:<{}}  {}  {}\n", ranks[local], width, sketch.with(seat.cpus),
                       describe_seat(seat, *host.topology));
  }
  return out;
}

std::string draw(const Plan& plan, std::span<const Host> hosts) {
  const std::vector<Stand> stands = stands_of(plan, hosts);
  const bool singly = plan.size() <= most_ranks_drawn_singly;
  const auto is_drawn = [&](Node node) { return singly || !stands[node].like_previous; };
  std::vector<std::vector<Rank>> ranks(stands.size());
  for_each_rank(plan, [&](Rank rank, Node node) {
    if (is_drawn(node)) ranks[node].push_back(rank);
  });
  std::string out;
  for (Node node = 0; node < stands.size();) {
    out += draw_host(*stands[node].host, ranks[node], *stands[node].seating);
    std::vector<std::string_view> alike;
    for (++node; node < stands.size() && !is_drawn(node); ++node) {
      alike.push_back(stands[node].host->entry.name);
    }
    if (!alike.empty()) out += fmt::format("hosts {}: the same\n", compress_hosts(alike));
  }
  return out;
}

void write_json(const Plan& plan, std::span<const Host> hosts,
                const std::function<void(std::string_view)>& write) {
  constexpr std::size_t piece = 1 << 16;
  struct Cursor {
    std::string host;
    const std::vector<std::string>* seats = nullptr;
    std::size_t next = 0;
  };
  std::vector<Cursor> cursors;
  std::map<std::pair<const Topology*, const Seating*>, std::vector<std::string>> seats;
  std::string out =
      fmt::format(R"({{"size":{},"universe":{},"hosts":[)", plan.size(), plan.universe);
  for (const Stand& stand : stands_of(plan, hosts)) {
    const auto [texts, is_new] = seats.try_emplace({stand.host->topology.get(), stand.seating});
    if (is_new) texts->second = json_seats(stand);
    cursors.push_back({json_string(stand.host->entry.name), &texts->second});
    out += fmt::format("{}\n{{\"name\":{},\"slots\":{},\"size\":{},\"oversubscribed\":{}}}",
                       cursors.size() > 1 ? "," : "", cursors.back().host, slots_of(*stand.host),
                       stand.seating->seats.size(), stand.seating->oversubscribed);
  }
  out += "\n],\"ranks\":[";
  std::uint32_t app = 0;
  Rank app_end = plan.app_sizes.front();
  for_each_rank(plan, [&](Rank rank, Node node) {
    if (rank == app_end) app_end += plan.app_sizes[++app];
    Cursor& cursor = cursors[node];
    fmt::format_to(std::back_inserter(out), "{}\n{{\"rank\":{},\"app\":{},\"host\":{},{}",
                   rank > 0 ? "," : "", rank, app, cursor.host, (*cursor.seats)[cursor.next++]);
    if (out.size() < piece) return;
    write(out);
    out.clear();
  });
  write(out + "\n]}\n");
}

}  // namespace muster::plan
