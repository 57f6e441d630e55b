#include "core/head/input_relay.hpp"

#include <algorithm>

namespace muster::core {

void InputRelay::open(JobId job, const IdSet& hosts) {
  job_ = job;
  hosts_ = hosts;
  sent_ = 0;
  totals_.clear();
  ordered_totals_.clear();
  for (const HostId host : hosts) {
    totals_[host] = 0;
    ordered_totals_.insert(0);
  }
  ended_ ? messenger_.multicast(hosts_, wire::Input{job_}) : ask_for_more();
}

void InputRelay::from_client(Bytes bytes) {
  ended_ = bytes.empty();
  sent_ += bytes.size();
  asked_ -= std::min<std::uint64_t>(asked_, bytes.size());
  messenger_.multicast(hosts_, wire::Input{job_, std::move(bytes)});
}

void InputRelay::taken(HostId host, const wire::InputTaken& taken) {
  const auto total = totals_.find(host);
  if (taken.job != job_ || total == totals_.end()) return;
  ordered_totals_.erase(ordered_totals_.find(total->second));
  if (taken.closed) {
    totals_.erase(total);
    hosts_.erase(host);
  } else {
    ordered_totals_.insert(total->second = taken.total);
  }
  ask_for_more();
}

void InputRelay::ask_for_more() {
  constexpr std::uint64_t window = std::uint64_t{2} << 20;
  if (ended_ || totals_.empty()) return;
  const std::uint64_t under_way = sent_ + asked_ - *ordered_totals_.begin();
  if (under_way > window / 4 * 3) return;
  asked_ += window - under_way;
  messenger_.send(client_, wire::WantInput{ticket_, window - under_way});
}

}  // namespace muster::core
