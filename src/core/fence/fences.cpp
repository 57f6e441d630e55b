#include "core/fence/fences.hpp"

#include <algorithm>

namespace muster::core {

Fences::Fences(Messenger& messenger) : messenger_(messenger) {
  handlers_.push_back(
      messenger.serve<wire::Fence>([this](wire::Fence fence, Responder<wire::Fence> responder) {
        if (!fence.hosts.contains(messenger_.self().rank)) {
          return responder.fail({Failure::Kind::invalid, "this host is not in the fence"});
        }
        series_[{fence.key, fence.jobs}].askers.push_back(std::move(responder));
        add(messenger_.self().rank, std::move(fence));
      }));
  handlers_.push_back(messenger.on<wire::FenceUp>(
      [this](Name from, wire::FenceUp up) { add(from.rank, std::move(up.fence)); }));
  handlers_.push_back(messenger.on<wire::FenceDown>(
      [this](Name, wire::FenceDown down) { release(std::move(down)); }));
  handlers_.push_back(messenger.on<wire::ForgetFences>(
      [this](Name, wire::ForgetFences over) { forget(over.job); }));
}

void Fences::add(HostId source, wire::Fence fence) {
  const Id id{fence.key, fence.jobs};
  const IdSet hosts = fence.hosts;
  auto& parts = series_[id].parts;
  parts[source].push_back(std::move(fence));

  const auto expected = sources(hosts);
  while (!expected.empty() &&
         std::ranges::all_of(expected, [&](HostId host) { return parts.contains(host); })) {
    wire::Fence whole{.key = id.first, .jobs = id.second, .hosts = hosts};
    for (const HostId host : expected) {
      auto& queue = parts[host];
      whole.data += queue.front().data;
      queue.pop_front();
      if (queue.empty()) parts.erase(host);
    }
    pass_on(std::move(whole));
  }
  forget_if_idle(id);
}

void Fences::pass_on(wire::Fence whole) {
  if (covers(whole.hosts)) {
    messenger_.multicast(whole.hosts,
                         wire::FenceDown{whole.key, whole.jobs, std::move(whole.data)});
  } else {
    messenger_.send(messenger_.router().parent(), wire::FenceUp{std::move(whole)});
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
  series->second.askers.front().reply({std::move(down.data)});
  series->second.askers.pop_front();
  forget_if_idle(id);
}

void Fences::abandon(JobId job) {
  for (const auto& [id, series] : series_) {
    if (!id.second.contains(job)) continue;
    for (const auto& asker : series.askers) {
      asker.fail({Failure::Kind::unreachable, "a rank that was to take part is gone"});
    }
  }
}

void Fences::forget(JobId job) {
  std::erase_if(series_, [&](const auto& entry) { return entry.first.second.contains(job); });
}

void Fences::forget_if_idle(const Id& id) {
  const Series& series = series_[id];
  if (series.parts.empty() && series.askers.empty()) series_.erase(id);
}

}  // namespace muster::core
