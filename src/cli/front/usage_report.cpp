#include "cli/front/usage_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/front/screen.hpp"
#include "core/head/verdict.hpp"

namespace muster::cli {
namespace {

using namespace std::chrono_literals;
using wire::RankEnd;

// A figure that ranks are compared by.
struct Measure {
  const char* name;
  std::int64_t (*of)(const RankEnd&);
  std::int64_t noise;  // A difference this small is no news.
};

constexpr std::array measures{
    Measure{"wall", [](const RankEnd& end) { return (end.ended - end.started).count(); }, 100'000},
    Measure{"CPU", [](const RankEnd& end) { return end.cpu.count(); }, 100'000},
    Measure{"memory", [](const RankEnd& end) { return static_cast<std::int64_t>(end.peak_bytes); },
            16 << 20},
};

// For each rank, in which measures it is more than half off the median.
std::vector<std::vector<std::string>> find_outliers(const std::vector<RankEnd>& ranks) {
  std::vector<std::vector<std::string>> marks(ranks.size());
  for (const Measure& measure : measures) {
    std::vector<std::int64_t> values(ranks.size());
    std::ranges::transform(ranks, values.begin(), measure.of);
    const auto middle = values.begin() + ((std::ssize(values) - 1) / 2);
    std::ranges::nth_element(values, middle);
    for (std::size_t index = 0; index < ranks.size(); ++index) {
      const std::int64_t excess = measure.of(ranks[index]) - *middle;
      if (std::abs(excess) <= std::max(*middle / 2, measure.noise)) continue;
      marks[index].push_back(fmt::format("{} {}", excess > 0 ? "high" : "low", measure.name));
    }
  }
  return marks;
}

std::string describe_start(const wire::Usage& usage) {
  const auto last = [&](Duration RankEnd::* moment) {
    return std::ranges::max(usage.ranks, {}, moment).*moment;
  };
  std::string text =
      fmt::format("start-up: {} to get the hosts and place the ranks, {} to start them",
                  format_duration(usage.launched), format_duration(last(&RankEnd::started)));
  if (last(&RankEnd::joined) > 0us) {
    const Duration loading = std::max(last(&RankEnd::joined) - last(&RankEnd::started), 0us);
    text += fmt::format(", {} until all had begun wire-up", format_duration(loading));
  }
  return fmt::format("{}\nin all: {}\n", text, format_duration(usage.finished));
}

}  // namespace

std::string format_report(const wire::Usage& usage) {
  if (usage.ranks.empty()) return "";
  std::vector<RankEnd> ranks = usage.ranks;
  std::ranges::sort(ranks, {}, &RankEnd::rank);
  const auto marks = find_outliers(ranks);
  const auto hosts = usage.plan.host_names();
  std::vector<std::vector<std::string>> rows{
      {"RANK", "HOST", "STATUS", "WALL", "CPU", "PEAK MEMORY", ""}};
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const RankEnd& end = ranks[index];
    rows.push_back({std::to_string(end.rank), hosts.at(usage.plan.node_of(end.rank)),
                    std::to_string(core::status_of(end)), format_duration(end.ended - end.started),
                    format_duration(end.cpu), format_bytes(end.peak_bytes),
                    marks[index].empty() ? "" : "<-- outlier: " + join(marks[index], ", ")});
  }
  return format_table(rows) + describe_start(usage);
}

// Each host is a process of the timeline, and each rank a thread. Number 0 is Muster's.
std::string format_trace(const wire::Usage& usage) {
  std::vector<std::string> events;
  const auto name = [&](const char* what, std::size_t pid, std::size_t tid, std::string_view text) {
    events.push_back(
        fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})", what,
                    pid, tid, json_string(text)));
  };
  const auto span = [&](const char* what, std::size_t pid, std::size_t tid, Duration from,
                        Duration to, std::string_view details = "") {
    events.push_back(
        fmt::format(R"({{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
                    what, pid, tid, from.count(), std::max(to - from, 0us).count(), details));
  };

  name("process", 0, 0, "muster");
  span("job", 0, 0, 0us, usage.finished);
  span("hosts and placement", 0, 0, 0us, usage.launched);
  std::size_t number = 0;
  for (const std::string& host : usage.plan.host_names()) name("process", ++number, 0, host);
  for (const RankEnd& end : usage.ranks) {
    const std::size_t pid = usage.plan.node_of(end.rank) + 1;
    const std::size_t tid = end.rank + 1;
    const Duration zero = usage.launched;
    name("thread", pid, tid, fmt::format("rank {}", end.rank));
    span("run", pid, tid, zero + end.started, zero + end.ended,
         fmt::format(R"("rank":{},"pid":{},"status":{},"cpu_seconds":{},"peak_bytes":{})", end.rank,
                     end.pid, core::status_of(end), to_seconds(end.cpu), end.peak_bytes));
    if (end.joined > 0us) span("before wire-up", pid, tid, zero + end.started, zero + end.joined);
    if (end.finalized > 0us) {
      span("after finalize", pid, tid, zero + end.finalized, zero + end.ended);
    }
  }
  return fmt::format("{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{}\n]}}\n",
                     join(events, ",\n"));
}

}  // namespace muster::cli
