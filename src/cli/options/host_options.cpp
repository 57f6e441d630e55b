// Which hosts to use, how to reach them, and where published names live.
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "cli/duration.hpp"
#include "cli/options/table.hpp"
#include "plan/words.hpp"

namespace muster::cli {
namespace {

using SourceKind = HostSource::Kind;
using Starter = wire::StartSpec::Starter;

void set_starter(Draft& draft, Values values) {
  const std::string_view name = values.first;
  draft.starter_is_stated = draft.on_command_line;
  if (name == "ssh" || name == "rsh" || name == "lsf" || name == "sge" || name == "pbs") {
    draft.starter = Starter::shell;
    if (name == "rsh" && draft.start.shell == wire::StartSpec{}.shell) draft.start.shell = {"rsh"};
  } else if (name == "slurm") {
    draft.starter = Starter::slurm;
  } else if (name == "fork") {
    draft.starter = Starter::fork;
  } else {
    throw UsageError(fmt::format("'{:.80}' is not one of ssh, rsh, slurm, fork", name));
  }
}

void set_remote_shell(Draft& draft, Values values) {
  // A path with a space in it is one word, as Hydra has it, unless arguments follow.
  const std::string_view text = values.first;
  const bool one_path = text.starts_with('/') && text.find(' ') < text.rfind('/') &&
                        text.find(" -") == std::string_view::npos &&
                        text.find(" /") == std::string_view::npos;
  auto words = one_path ? std::vector{values.text()} : split_words(text);
  if (words.empty()) throw UsageError("the command is empty");
  if (words.front() == "srun" || words.front().ends_with("/srun")) {
    draft.starter = Starter::slurm;
    return;
  }
  if (words.front().find('/') != std::string::npos) words.front() = draft.absolute(words.front());
  draft.start.shell = std::move(words);
  // A site's standing choice of a shell does not displace its scheduler.
  if (draft.on_command_line && !draft.starter_is_stated) draft.starter = Starter::shell;
}

void set_default_slots(Draft& draft, Values values) {
  draft.default_slots.reset();
  draft.policy.slots_from.reset();
  if (values.first.find_first_not_of("0123456789") == std::string_view::npos) {
    draft.default_slots = plan::parse_count(values.first);
  } else {
    draft.policy.slots_from = plan::read_level(values.first);
  }
}

constexpr Option host_options[] = {
    {"-H --host", "HOSTS",
     "Run this section on these hosts: a,b:4,me@n[01-64]:8. Each mention without a count is a "
     "slot.",
     [](Draft& d, Values v) { d.section().hosts.push_back({SourceKind::list, v.text()}); }},
    {"--hostfile", "FILE",
     "Run this section on the hosts in FILE. A host without a count has a slot for each core.",
     [](Draft& d, Values v) { d.section().hosts.push_back({SourceKind::hostfile, v.text()}); }},
    {"-machinefile", "FILE", "As --hostfile, but each line without a count is one slot.",
     [](Draft& d, Values v) { d.section().hosts.push_back({SourceKind::machinefile, v.text()}); }},
    {"-hosts -hostlist", "HOSTS", "As -H, for all sections.",
     [](Draft& d, Values v) { d.hosts.push_back({SourceKind::list, v.text()}); }},
    {"-f", "FILE", "As -machinefile, for all sections.",
     [](Draft& d, Values v) { d.hosts.push_back({SourceKind::machinefile, v.text()}); }},
    {"--default-hostfile", "FILE", "The hostfile to use if no hosts are named.",
     [](Draft& d, Values v) {
       d.default_hosts = {SourceKind::hostfile, v.text()};
       if (v.first == "none") d.default_hosts.reset();
     }},
    {"--default-slots", "N|OBJECT",
     "The slots of a host that has no count: a number, or cores, hwthreads, numas or sockets.",
     set_default_slots},
    {"-rmk", "NAME",
     "With 'user', disregard the scheduler's allocation. Any other is found anyway.",
     [](Draft& d, Values v) { d.use_allocation = v.first != "user"; }},
};

constexpr Option start_options[] = {
    {"-launcher -bootstrap", "ssh|rsh|slurm|fork",
     "How to start Muster on other hosts. With fork, every host is this one.", set_starter},
    {"-launcher-exec -bootstrap-exec", "COMMAND", "The remote shell, in place of ssh.",
     set_remote_shell},
    {"--launcher-args -bootstrap-exec-args", "ARGS", "More arguments for the remote shell or srun.",
     [](Draft& d, Values v) { d.starter_arguments = split_words(v.first); }},
    {"-enable-x", "", "Have ssh forward X11.", [](Draft& d, Values) { d.forward_x = true; }},
    {"-disable-x", "", "Don't ask ssh to, which is the default.",
     [](Draft& d, Values) { d.forward_x = false; }},
    {"--agent-path", "FILE", "Where Muster is on the other hosts, if not where it is here.",
     [](Draft& d, Values v) { d.start.agent_path = v.first; }},
    {"--tmpdir", "DIR", "Keep Muster's and the MPI's temporary files in DIR, on every host.",
     [](Draft& d, Values v) { d.start.temporary_folder = d.absolute(v.first); }},
    {"--fanout", "N",
     "Each host starts up to N others; with 0, this one starts all. The default is 32.",
     [](Draft& d, Values v) { d.start.fanout = plan::parse_count(v.first, 0); }},
    {"-iface", "NAME", "The network interface on which hosts that srun starts call back.",
     [](Draft& d, Values v) {
       d.start.interface = v.first;
       d.exported["MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE"] = v.first;
     }},
    {"--include-transports", "NAMES", "Link Muster's processes only by these: unix, shell, tcp.",
     [](Draft& d, Values v) { d.start.include_transports = split_list(v.first); }},
    {"--exclude-transports", "NAMES", "Link them by any but these.",
     [](Draft& d, Values v) { d.start.exclude_transports = split_list(v.first); }},
    {"--start-timeout --spawn-timeout", "TIME",
     "Give up a host that takes longer to start. The default is 60 s.",
     [](Draft& d, Values v) { d.start.start_timeout = parse_duration(v.first); }},
    {"--silence-timeout", "TIME",
     "Give up a host that is silent for so long; with 0, never. The default is 8 s.",
     [](Draft& d, Values v) { d.start.silence_timeout = parse_duration(v.first); }},
};

constexpr Option names_options[] = {
    {"--share-names", "", "See the names that your other launches on this host publish.",
     [](Draft& d, Values) { d.names.share = true; }},
    {"--names --ompi-server -nameserver", "URI|file:PATH", "Publish names on this server.",
     [](Draft& d, Values v) {
       constexpr std::string_view mark = "file:";
       const bool in_file = lower_case(v.first).starts_with(mark);
       d.names.server = in_file ? "file:" + d.absolute(v.first.substr(mark.size())) : v.text();
     }},
    {"--wait-for-server", "", "Wait for that server to come up.",
     [](Draft& d, Values) { d.names.wait_for_server = true; }},
    {"--server-wait-time", "TIME", "Wait for it so long. The default is 10 s.",
     [](Draft& d, Values v) {
       d.names.wait_for_server = true;
       d.names.wait_limit = parse_duration(v.first);
     }},
};

}  // namespace

constinit const Topic host_topic{"Hosts", host_options, Topic::Scope::any};
constinit const Topic start_topic{"Reaching other hosts", start_options, Topic::Scope::pool};
constinit const Topic names_topic{"Published names", names_options, Topic::Scope::pool};

}  // namespace muster::cli
