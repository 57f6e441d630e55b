#include "core/fence/fences.hpp"

#include <algorithm>

namespace muster::core {
namespace {

Failure member_gone() {
  return {Failure::Kind::unreachable, "a rank that was to take part is gone"};
}

}  // namespace

Fences::Fences(Messenger& messenger) : messenger_(messenger) {
  handlers_.push_back(
      messenger.serve<wire::Fence>([this](wire::Fence fence, Responder<wire::Fence> responder) {
        if (!fence.hosts.contains(messenger_.self().rank)) {
          return responder.fail({Failure::Kind::invalid, "this host is not in the fence"});
        }
        if (any_failed(fence.members)) return responder.fail(member_gone());
        Series& series = series_[{fence.key, fence.jobs}];
        series.askers.push_back(std::move(responder));
        series.members = std::move(fence.members);
        add(messenger_.self().rank, {std::move(fence)});
      }));
  handlers_.push_back(messenger.on<wire::FenceUp>(
      [this](Name from, wire::FenceUp up) { add(from.rank, std::move(up)); }));
  handlers_.push_back(messenger.on<wire::FenceDown>(
      [this](Name, wire::FenceDown down) { release(std::move(down)); }));
  handlers_.push_back(messenger.on<wire::ForgetFences>(
      [this](Name, wire::ForgetFences over) { forget(over.job); }));
}

bool Fences::any_failed(const std::map<JobId, IdSet>& members) const {
  return std::ranges::any_of(members, [this](const auto& part) {
    const auto failed = failed_.find(part.first);
    return failed != failed_.end() && failed->second.intersects(part.second);
  });
}

void Fences::add(HostId source, wire::FenceUp part) {
  const Id id{part.fence.key, part.fence.jobs};
  series_[id].parts[source].push_back(std::move(part));
  advance(id);
}

void Fences::advance(const Id& id) {
  auto& parts = series_[id].parts;
  while (!parts.empty()) {
    const IdSet hosts = parts.begin()->second.front().fence.hosts;
    const auto expected = sources(hosts);
    const auto is_in = [&](HostId host) { return parts.contains(host); };
    if (expected.empty() || !std::ranges::all_of(expected, is_in)) break;
    wire::FenceUp whole{{.key = id.first, .jobs = id.second, .hosts = hosts}, 0};
    for (const HostId host : expected) {
      auto& queue = parts[host];
      whole.fence.data += queue.front().fence.data;
      whole.gathered += queue.front().gathered;
      queue.pop_front();
      if (queue.empty()) parts.erase(host);
    }
    pass_on(std::move(whole));
  }
  forget_if_idle(id);
}

void Fences::pass_on(wire::FenceUp whole) {
  wire::Fence& fence = whole.fence;
  if (covers(fence.hosts)) {
    messenger_.multicast(fence.hosts, wire::FenceDown{fence.key, fence.jobs, std::move(fence.data),
                                                      whole.gathered == fence.hosts.size()});
  } else {
    messenger_.send(messenger_.router().parent(), whole);
  }
}

std::vector<HostId> Fences::sources(const IdSet& hosts) const {
  std::vector<HostId> found;
  if (hosts.contains(messenger_.self().rank)) found.push_back(messenger_.self().rank);
  for (const auto& [child, branch] : messenger_.router().branches()) {
    if (branch.hosts.intersects(hosts)) found.push_back(child);
  }
  return found;
}

bool Fences::covers(const IdSet& hosts) const {
  if (messenger_.self() == Name::head()) return true;
  IdSet below{messenger_.self().rank};
  for (const auto& [child, branch] : messenger_.router().branches()) below.insert(branch.hosts);
  return below.contains(hosts);
}

void Fences::release(wire::FenceDown down) {
  const Id id{std::move(down.key), std::move(down.jobs)};
  const auto series = series_.find(id);
  if (series == series_.end() || series->second.askers.empty()) return;
  const auto bereft = [this](JobId job) { return failed_.contains(job); };
  if (down.whole) {
    series->second.askers.front().reply({std::move(down.data)});
  } else if (std::ranges::any_of(id.second, bereft)) {
    series->second.askers.front().fail(member_gone());
  } else {
    series->second.stranded.push_back(series->second.askers.front());
  }
  series->second.askers.pop_front();
  forget_if_idle(id);
}

void Fences::abandon(JobId job, const IdSet& failed) {
  const Failure gone = member_gone();
  failed_[job].insert(failed);
  std::vector<Id> affected;
  for (auto& [id, series] : series_) {
    if (!id.second.contains(job)) continue;
    // Survivors may hear of a death from their MPI, and be meeting without the dead already.
    if (any_failed(series.members)) {
      for (const auto& asker : series.askers) asker.fail(gone);
    }
    for (const auto& asker : std::exchange(series.stranded, {})) asker.fail(gone);
    affected.push_back(id);
  }
  // The part that they waited for may be a lost host's.
  for (const Id& id : affected) advance(id);
}

void Fences::forget(JobId job) {
  failed_.erase(job);
  std::erase_if(series_, [&](const auto& entry) { return entry.first.second.contains(job); });
}

void Fences::forget_if_idle(const Id& id) {
  const Series& series = series_[id];
  if (series.parts.empty() && series.askers.empty() && series.stranded.empty()) series_.erase(id);
}

}  // namespace muster::core
