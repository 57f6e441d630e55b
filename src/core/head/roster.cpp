#include "core/head/roster.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.hpp"

namespace muster::core {

bool names_own_host(const std::string& name, const std::string& own) {
  return name == "localhost" || name == "127.0.0.1" || name == "::1" || name == own ||
         name.starts_with(own + ".") || own.starts_with(name + ".");
}

Roster::Roster(Messenger& messenger, std::string own_name, plan::Topology own_topology,
               Events events)
    : messenger_(messenger),
      own_name_(std::move(own_name)),
      own_topology_(std::make_shared<plan::Topology>(std::move(own_topology))),
      events_(std::move(events)),
      records_{{.name = own_name_}},
      topologies_{own_topology_} {
  handlers_.push_back(messenger.on<wire::HostUp>(
      [this](Name from, wire::HostUp up) { came_up(from.rank, std::move(up.topology)); }));
  handlers_.push_back(
      messenger.on<wire::HostsLost>([this](Name, const wire::HostsLost& lost) { lose(lost); }));
}

void Roster::open(const std::vector<plan::HostEntry>& entries) {
  records_.reserve(entries.size() + 1);
  hosts_.reserve(entries.size());
  ids_.reserve(entries.size());
  entries.empty() ? add({{.name = own_name_}}) : add(entries);
}

void Roster::add(const std::vector<plan::HostEntry>& entries) {
  if (records_.size() + entries.size() > limits::hosts + 1) {
    throw UsageError(fmt::format("a pool can have at most {} hosts", limits::hosts));
  }
  wire::Grow grow{.first = static_cast<HostId>(records_.size())};
  grow.hosts.reserve(entries.size());
  for (const plan::HostEntry& entry : entries) {
    const bool own = entry.user.empty() && names_own_host(entry.name, own_name_);
    const auto id = own ? 0 : static_cast<HostId>(records_.size());
    if (!ids_.emplace(entry.name, id).second) continue;
    if (own) {
      add_own(entry);
    } else {
      records_.push_back({.name = entry.name, .place = hosts_.size(), .starting = true});
      hosts_.push_back({.id = id, .entry = entry});
      grow.hosts.push_back(entry);
    }
  }
  starting_ += grow.hosts.size();
  if (!grow.hosts.empty()) messenger_.send(Name::head(), grow);
}

void Roster::add_own(const plan::HostEntry& entry) {
  Record& record = records_.front();
  if (record.place == nowhere) {
    record = {.name = entry.name, .place = hosts_.size()};
    hosts_.push_back({.entry = entry, .topology = own_topology_});
  } else if (auto& slots = hosts_[record.place].entry.slots; slots && entry.slots) {
    *slots += *entry.slots;  // The same host under another name.
  }
}

void Roster::unify_names(std::vector<plan::App>& apps) const {
  for (plan::App& app : apps) {
    for (plan::HostEntry& entry : app.hosts) {
      if (entry.user.empty() && names_own_host(entry.name, own_name_)) entry.name = name(0);
    }
  }
}

void Roster::came_up(HostId host, plan::Topology topology) {
  if (host >= records_.size() || !std::exchange(records_[host].starting, false)) return;
  hosts_[records_[host].place].topology =
      *topologies_.insert(std::make_shared<plan::Topology>(std::move(topology))).first;
  if (--starting_ == 0) events_.settled();
}

void Roster::lose(const wire::HostsLost& lost) {
  if (lost.host >= records_.size()) return;
  if (first_loss_.empty()) first_loss_ = fmt::format("host {}: {}", name(lost.host), lost.cause);
  const bool was_settled = settled();
  for (const HostId host : lost.hosts& all()) {
    Record& record = records_[host];
    if (record.place == nowhere) continue;
    record.place = nowhere;
    record.loss = host == lost.host ? lost.cause : "it was reached through " + name(lost.host);
    if (std::exchange(record.starting, false)) --starting_;
  }
  std::erase_if(hosts_, [&](const plan::Host& host) { return lost.hosts.contains(host.id); });
  for (std::size_t place = 0; place < hosts_.size(); ++place) {
    records_[hosts_[place].id].place = place;
  }
  events_.lost(lost);
  if (!was_settled && settled()) events_.settled();
}

bool Roster::full() const {
  return !hosts_.empty() && std::ranges::all_of(hosts_, [](const plan::Host& host) {
    if (host.busy_slots == 0) return false;
    return host.entry.slots ? host.busy_slots >= *host.entry.slots
                            : host.busy_cpus.contains(host.topology->cpus);
  });
}

wire::AwaitingHosts Roster::awaited() const {
  constexpr std::size_t most_named = 5;
  wire::AwaitingHosts awaiting{.waiting = static_cast<std::uint32_t>(starting_),
                               .total = static_cast<std::uint32_t>(hosts_.size())};
  for (const Record& record : records_) {
    if (record.starting && awaiting.names.size() < most_named)
      awaiting.names.push_back(record.name);
  }
  return awaiting;
}

std::vector<wire::PoolStatus::Host> Roster::status() const {
  std::vector<wire::PoolStatus::Host> all;
  all.reserve(records_.size());
  for (const plan::Host& host : hosts_) {
    all.push_back({host.entry.name, plan::slots_of(host), host.busy_slots});
  }
  for (const Record& record : records_) {
    if (!record.loss.empty()) all.push_back({.name = record.name, .lost = record.loss});
  }
  return all;
}

void Roster::mark_seats(const plan::Plan& plan, bool taken) {
  for (const plan::Plan::Run& run : plan.runs) {
    const auto& seats = plan.seatings[run.seating].seats;
    IdSet cpus;
    IdSet gpus;
    for (const plan::Seat& seat : seats) {
      cpus.insert(seat.cpus);
      gpus.insert(seat.gpus);
    }
    for (const HostId id : IdSet::span(run.first_host, run.nodes)) {
      if (records_[id].place == nowhere) continue;
      plan::Host& host = hosts_[records_[id].place];
      if (taken) {
        host.busy_slots += seats.size();
        host.busy_cpus.insert(cpus);
        host.busy_gpus.insert(gpus);
      } else {
        host.busy_slots -= seats.size();
        host.busy_cpus.erase(cpus);
        host.busy_gpus.erase(gpus);
      }
    }
  }
}

}  // namespace muster::core
