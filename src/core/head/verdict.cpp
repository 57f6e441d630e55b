#include "core/head/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "core/output/format.hpp"

namespace muster::core {

std::string describe_end(const wire::RankEnd& end) {
  return end.code != 0 || end.signal != 0 ? describe_exit(end.code, end.signal)
                                          : "exited without calling finalize";
}

bool ends_job(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

int status_of(const wire::RankEnd& end) {
  if (end.signal != 0) return status::signal_base + end.signal;
  if (end.code != 0) return end.code;
  return end.phase == wire::Phase::joined ? status::internal : 0;
}

Doubt doubt_of(const wire::RankEnd& end) {
  const bool own_act = end.signal == 0 || end.signal == SIGABRT || end.signal == SIGPIPE;
  return own_act && end.phase != wire::Phase::finalized ? Doubt::some : Doubt::none;
}

void Verdict::blame(int status, const Complaint& complaint) {
  constexpr std::size_t most_entries = 10;
  if (!status_) {
    status_ = status;
    doubt_ = complaint.doubt;
  }
  if (join(complaint)) return;
  if (entries_.size() < most_entries) {
    entries_.push_back({complaint, {complaint.host}});
  } else {
    left_out_ += complaint.ranks.size();
  }
}

bool Verdict::put_first(int status, const Complaint& complaint) {
  if (complaint.doubt >= doubt_) return false;
  status_ = status;
  doubt_ = complaint.doubt;
  entries_.insert(entries_.begin(), {complaint, {complaint.host}});
  return true;
}

bool Verdict::join(const Complaint& complaint) {
  constexpr std::size_t most_hosts = 4;
  const auto alike = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.first.cause == complaint.cause && entry.first.program == complaint.program;
  });
  if (alike == entries_.end()) return false;
  alike->first.ranks.insert(complaint.ranks);
  if (std::ranges::find(alike->hosts, complaint.host) == alike->hosts.end()) {
    alike->more_hosts = alike->hosts.size() == most_hosts;
    if (!alike->more_hosts) alike->hosts.push_back(complaint.host);
  }
  return true;
}

void Verdict::declare(int status, std::string text) {
  if (!status_) status_ = status;
  if (!text.empty()) entries_.push_back({{.cause = std::move(text)}});
}

std::string Verdict::report() const {
  std::string out;
  for (const auto& [first, hosts, more_hosts] : entries_) {
    out += "muster: ";
    if (!first.ranks.empty()) {
      const bool one_process = first.ranks.size() == 1 && first.pid != 0;
      out += fmt::format("{} of {} ({} {}{}{}) ", name_ranks(first.ranks), first.program,
                         hosts.size() == 1 ? "host" : "hosts", muster::join(hosts, ", "),
                         more_hosts ? " and others" : "",
                         one_process ? fmt::format(", pid {}", first.pid) : "");
    }
    out += first.cause;
    if (out.back() != '\n') out += '\n';
  }
  if (left_out_ > 0) out += fmt::format("muster: {} more ranks failed in other ways\n", left_out_);
  return out + details_;
}

}  // namespace muster::core
