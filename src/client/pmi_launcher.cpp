#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "client/launcher.hpp"
#include "client/pmi_line.hpp"
#include "client/words.hpp"
#include "os/self.hpp"

namespace muster::client {
namespace {

constexpr std::string_view by_muster = "Muster";
constexpr std::string_view by_hydra = "Hydra";
constexpr std::string_view by_slurm = "Slurm's PMI";

bool granted(const pmi::Message& answer) {
  const std::string* const code = answer.find("rc");
  return code == nullptr || *code == "0";
}

std::string word_in(const pmi::Message& answer, std::string_view key) {
  const std::string* const word = answer.find(key);
  return word == nullptr ? "" : *word;
}

// Launchers say -1, or nothing, for what they don't know.
std::uint32_t number_in(const pmi::Message& answer, std::string_view key) {
  return parse_number<std::uint32_t>(word_in(answer, key)).value_or(0);
}

pmi::Message required(std::string_view what, pmi::Message answer) {
  if (granted(answer)) return answer;
  std::string cause = word_in(answer, "msg");
  std::ranges::replace(cause, '_', ' ');
  throw RuntimeError(Errc::launcher, fmt::format("the launcher refused {}{}{}", what,
                                                 cause.empty() ? "" : ": ", cause));
}

class PmiLauncher final : public Launcher {
 public:
  PmiLauncher(os::Loop& loop, int socket, const Environment& environment,
              std::chrono::seconds patience)
      : loop_(loop), line_(socket, patience) {
    read_rank(environment);
    ::fcntl(socket, F_SETFD, FD_CLOEXEC);
    demand({"init", {{"pmi_version", "1"}, {"pmi_subversion", "1"}}});
    identity_.job = word_in(demand({"get_my_kvsname"}), "kvsname");
    identity_.launcher = identity_.job.starts_with("muster-")    ? by_muster
                         : identity_.job.starts_with("kvs_")     ? by_hydra
                         : environment.contains("SLURM_STEP_ID") ? by_slurm
                                                                 : "PMI-1";
    identity_.universe = number_in(line_.ask({"get_universe_size"}), "size");
    identity_.app = number_in(line_.ask({"get_appnum"}), "appnum");
    identity_.spawned = muster::lookup(environment, "PMI_SPAWNED") == "1";
    read_limit();
    read_mapping();
  }

  std::optional<std::string> job_directory() override {
    const auto digits = is(by_muster) ? find("MUSTER_job_directory") : std::nullopt;
    return digits ? from_hex(*digits) : std::nullopt;
  }

  [[nodiscard]] std::size_t longest_value() const override { return longest_; }

  void put(const std::string& key, std::string_view value) override {
    demand({"put",
            {{"kvsname", identity_.job},
             {"key", key_of(identity_.rank, key)},
             {"value", to_base64(value)}}});
  }

  void fence() override { demand({"barrier_in"}); }

  Bytes get(Rank rank, const std::string& key) override {
    const auto word = find(key_of(rank, key));
    auto value = word ? from_base64(*word) : std::nullopt;
    if (value) return std::move(*value);
    throw RuntimeError(Errc::launcher, fmt::format("the launcher has {} what rank {} put",
                                                   word ? "damaged" : "lost", rank));
  }

  void publish(const std::string& name, const std::string& value) override {
    demand({"publish_name", {{"service", name}, {"port", value}}});
  }

  std::optional<std::string> lookup(const std::string& name) override {
    const auto answer = line_.ask({"lookup_name", {{"service", name}}});
    const std::string value = word_in(answer, "port");
    return granted(answer) && !value.empty() ? std::optional(value) : std::nullopt;
  }

  void unpublish(const std::string& name) override {
    demand({"unpublish_name", {{"service", name}}});
  }

  void spawn(const std::vector<std::string>& command, int count) override {
    if (is(by_slurm)) refuse("spawn");
    const auto field = [](const std::string& key, const std::string& text) {
      if (text.find('\n') == std::string::npos) return fmt::format("{}={}\n", key, text);
      throw RuntimeError(Errc::invalid_argument, "spawn: PMI cannot carry a line break");
    };
    std::string block =
        fmt::format("mcmd=spawn\nnprocs={}\n{}totspawns=1\nspawnssofar=1\nargcnt={}\n", count,
                    field("execname", command[0]), command.size() - 1);
    for (std::size_t index = 1; index < command.size(); ++index) {
      block += field(fmt::format("arg{}", index), command[index]);
    }
    line_.say(fmt::format("{}preput_num=0\ninfo_num=1\ninfo_key_0=wdir\n{}endcmd\n", block,
                          field("info_val_0", os::current_directory())));
    required("to spawn " + command[0], line_.hear("spawn"));
  }

  void watch_failures(Failed failed) override {
    const auto tell = [failed = std::move(failed)](const std::string& ranks) {
      if (const auto set = IdSet::parse(ranks)) failed(*set);
    };
    if (is(by_muster)) {
      line_.listen(loop_, "muster_failed",
                   [tell](const pmi::Message& notice) { tell(word_in(notice, "ranks")); });
      demand({"muster_watch"});
    } else if (is(by_hydra)) {
      signals_ = loop_.on_signals(
          {SIGUSR1}, [this, tell](int) { tell(find("PMI_dead_processes").value_or("")); });
    } else {
      refuse("notice of failures");
    }
  }

  [[nodiscard]] bool watches_for_free() const override { return is(by_muster); }

  void finalize() override { demand({"finalize"}); }

  void abort(int status, const std::string& /*message*/) override {
    pmi::Message request{"abort", {{"exitcode", std::to_string(status)}}};
    if (is(by_muster)) request.fields.emplace_back("by", "library");
    line_.say(pmi::encode(pmi::Version::one, request));
    // No answer comes. Hydra would take an exit now for a crash, while Slurm ignores the code and
    // has only the exit to go by.
    if (!is(by_muster) && !is(by_slurm)) std::ignore = line_.await_word(std::chrono::seconds(10));
  }

 private:
  [[nodiscard]] bool is(std::string_view launcher) const { return identity_.launcher == launcher; }
  pmi::Message demand(const pmi::Message& request) {
    return required(request.command, line_.ask(request));
  }
  static std::string key_of(Rank rank, const std::string& key) {
    return fmt::format("mu-{}-{}", rank, key);
  }

  std::optional<std::string> find(const std::string& key) {
    const auto answer = line_.ask({"get", {{"kvsname", identity_.job}, {"key", key}}});
    return granted(answer) ? std::optional(word_in(answer, "value")) : std::nullopt;
  }

  void read_rank(const Environment& environment) {
    const auto rank = parse_number<Rank>(muster::lookup(environment, "PMI_RANK").value_or(""));
    const auto size = parse_number<Rank>(muster::lookup(environment, "PMI_SIZE").value_or(""));
    if (!rank || !size || *rank >= *size || *size > limits::ranks) {
      throw RuntimeError(Errc::launcher,
                         "PMI_FD is set, but PMI_RANK and PMI_SIZE don't name a rank of a job");
    }
    identity_.rank = *rank;
    identity_.size = *size;
  }

  // Whatever they say of values, some launchers read only so much of a line.
  void read_limit() {
    constexpr std::int64_t line = 1024;
    constexpr std::int64_t rest_of_put = 32 + pmi::longest_key;
    const std::int64_t stated = number_in(demand({"get_maxes"}), "vallen_max");
    const auto letters = std::min(stated - 1, line - rest_of_put - std::ssize(identity_.job));
    if (letters < 32) throw RuntimeError(Errc::launcher, "the launcher has no room for values");
    longest_ = static_cast<std::size_t>(letters) / 4 * 3;
  }

  void read_mapping() {
    const auto hosts =
        read_process_mapping(find("PMI_process_mapping").value_or(""), identity_.size);
    if (!hosts) return;
    identity_.leaders.emplace();
    for (const IdSet& ranks : *hosts) {
      identity_.leaders->insert(ranks.front());
      if (ranks.contains(identity_.rank)) identity_.local_peers = ranks;
    }
  }

  os::Loop& loop_;
  PmiLine line_;
  std::size_t longest_ = 0;
  Handle signals_;
};

}  // namespace

std::unique_ptr<Launcher> join_pmi(os::Loop& loop, int socket, const Environment& environment,
                                   std::chrono::seconds patience) {
  return std::make_unique<PmiLauncher>(loop, socket, environment, patience);
}

}  // namespace muster::client
