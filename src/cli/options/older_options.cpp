// The rest of Open MPI's and Hydra's options.
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/options/table.hpp"
#include "plan/words.hpp"

namespace muster::cli {
namespace {

// `name` is as in "PATH[:]", which gives the separator.
void extend_variable(Draft& draft, std::string_view name, std::string_view more, bool in_front) {
  const auto [variable, rest] = cut(name, '[');
  if (variable.empty() || rest.size() != 2 || rest.back() != ']') {
    throw UsageError(fmt::format("'{:.80}' is not a name and a separator, as in PATH[:]", name));
  }
  const std::string old =
      lookup(draft.exports(), variable)
          .value_or(lookup(draft.exported, variable)
                        .value_or(lookup(draft.surroundings.environment, variable).value_or("")));
  draft.exports()[std::string(variable)] =
      old.empty()
          ? std::string(more)
          : fmt::format("{}{}{}", in_front ? more : old, rest.front(), in_front ? old : more);
}

void unset_variables(Draft& draft, Values values) {
  auto& hidden = draft.sections.size() == 1 ? draft.hidden : draft.section().app.hidden;
  for (const auto& [name, value] : draft.variables_matching(values.first)) hidden.push_back(name);
}

void set_display(Draft& draft, Values values) {
  for (const std::string& item : split_list(lower_case(values.first))) {
    if (!item.starts_with("map") && !item.starts_with("bind") && !item.starts_with("alloc") &&
        !item.starts_with("topo") && !item.starts_with("cpus")) {
      throw UsageError(
          fmt::format("'{:.80}' is not one of map, bind, allocation, topo, cpus", item));
    }
  }
  draft.job.report_bindings = true;
}

void set_runtime_options(Draft& draft, Values values) {
  for (const std::string& item : split_list(lower_case(values.first))) {
    const auto [key, value] = cut(item, '=');
    const auto on = [text = value] { return text.empty() || plan::parse_truth(text); };
    if (key == "timeout" || key == "max-restarts") {
      apply_option(draft, key, value);
    } else if (key == "donotlaunch") {
      draft.launch.dry_run = on();
    } else if (key == "recoverable" || key == "continuous") {
      if (on()) apply_option(draft, "keep-going");
    } else if (key == "error-nonzero-status") {
      if (!on()) apply_option(draft, "keep-going");
    } else if (key != "show-progress" && key != "report-state-on-timeout" &&
               key != "get-stack-traces" && key != "aggregate-help" && key != "fwd-environment") {
      throw UsageError(fmt::format(
          "'{:.80}' is not one of timeout=, max-restarts=, donotlaunch, recoverable, continuous, "
          "error-nonzero-status",
          item));
    }
  }
}

constexpr Option older_options[] = {
    {"--bynode", "", "As --map-by node.",
     [](Draft& d, Values) { apply_option(d, "map-by", "node"); }},
    {"--byslot", "", "As --map-by slot.",
     [](Draft& d, Values) { apply_option(d, "map-by", "slot"); }},
    {"--bycore", "", "As --map-by core.",
     [](Draft& d, Values) { apply_option(d, "map-by", "core"); }},
    {"--bysocket", "", "As --map-by socket.",
     [](Draft& d, Values) { apply_option(d, "map-by", "socket"); }},
    {"--pernode", "", "As -N 1.", [](Draft& d, Values) { d.ranks_per_host = 1; }},
    {"--npersocket", "N", "As --map-by ppr:N:socket.",
     [](Draft& d, Values v) { apply_option(d, "map-by", "ppr:" + v.text() + ":socket"); }},
    {"--ppr", "N:OBJECT", "As --map-by ppr:N:OBJECT.",
     [](Draft& d, Values v) { apply_option(d, "map-by", "ppr:" + v.text()); }},
    {"--bind-to-core", "", "As --bind-to core.",
     [](Draft& d, Values) { apply_option(d, "bind-to", "core"); }},
    {"--bind-to-socket", "", "As --bind-to socket.",
     [](Draft& d, Values) { apply_option(d, "bind-to", "socket"); }},
    {"--display", "WHAT", "As --report-bindings.", set_display},
    {"--display-devel-map --display-diffable-map --display-devel-allocation --display-topo "
     "--output-proctable",
     "", "As --report-bindings.", [](Draft& d, Values) { d.job.report_bindings = true; }},
    {"-d --debug-devel --debug-daemons", "", "As --verbose.",
     [](Draft& d, Values) { d.job.verbose = true; }},
    {"--runtime-options --rtos", "LIST",
     "Takes timeout=, max-restarts=, donotlaunch, recoverable, continuous and "
     "error-nonzero-status.",
     set_runtime_options},
    {"--disable-recovery -enable-auto-cleanup", "", "A failure ends the job, which is the default.",
     [](Draft& d, Values) { d.job.tolerance = wire::Tolerance::none; }},
    {"--set-env", "NAME[=VALUE]", "As -x.",
     [](Draft& d, Values v) { apply_option(d, "x", v.first); }},
    {"--unset-env", "NAME", "Withhold a variable of the caller's, or all that match NAME*.",
     unset_variables},
    {"--prepend-env", "NAME[:] VALUE", "Put VALUE at the start of a variable, with this separator.",
     [](Draft& d, Values v) { extend_variable(d, v.first, v.second, true); }},
    {"--append-env", "NAME[:] VALUE", "Put it at the end.",
     [](Draft& d, Values v) { extend_variable(d, v.first, v.second, false); }},
    {"--prefix", "DIR", "Put DIR/bin and DIR/lib first in the ranks' PATH and LD_LIBRARY_PATH.",
     [](Draft& d, Values v) {
       extend_variable(d, "PATH[:]", d.absolute(v.first) + "/bin", true);
       extend_variable(d, "LD_LIBRARY_PATH[:]", d.absolute(v.first) + "/lib", true);
     }},
    {"--initial-errhandler", "NAME", "Choose Open MPI's first error handler.",
     [](Draft& d, Values v) { d.exported["OMPI_MCA_mpi_initial_errhandler"] = v.first; }},
    {"--stream-buffering", "0|1|2", "Have Open MPI buffer stdout not at all, by line, or fully.",
     [](Draft& d, Values v) {
       d.exported["OMPI_MCA_ompi_stream_buffering"] =
           std::to_string(plan::parse_count(v.first, 0, 2));
     }},
    {"--display-comm", "", "Have Open MPI show its transports in MPI_Init.",
     [](Draft& d, Values) { d.exported["OMPI_MCA_ompi_display_comm"] = "mpi_init"; }},
    {"--display-comm-finalize", "", "Have Open MPI show its transports in MPI_Finalize.",
     [](Draft& d, Values) { d.exported["OMPI_MCA_ompi_display_comm"] = "mpi_finalize"; }},
};

constexpr Option accepted_options[] = {
    {"--allow-run-as-root", "", "Root needs no flag."},
    {"--quiet -q", "", "Muster speaks only of failures."},
    {"--noprefix --no-app-prefix -hybrid-hosts", "",
     "Each host looks for the program itself, and Muster finds itself."},
    {"--get-stack-traces --report-state-on-timeout", "",
     "A job that reaches its time limit always shows its stacks."},
    {"--show-progress", "", "A slow start always shows its progress on a terminal."},

    {"--leave-session-attached --debug-daemons-file", "", "Agents always report their errors."},
    {"--do-not-resolve -disable-hostname-propagation -enable-hostname-propagation", "",
     "Host names are used as they are written."},
    {"--novm --use-regexp --fwd-mpirun-port --enable-instant-on-support --no-ready-msg", "",
     "These tune Open MPI's daemons, which Muster doesn't use."},
    {"--hetero-nodes", "", "Every host's topology is discovered."},
    {"--set-sid", "", "A terminal's signals reach Muster's other processes only through this one."},
    {"--pmix-prefix", "DIR", "Each job is served by the PMIx library that its ranks load."},
    {"-pmi-port", "", "Every rank is offered PMI-1, PMI-2 and PMIx at once."},
    {"-profile", "", "Hydra's own profiling has no counterpart; see --report."},
    {"-localhost", "NAME", "No host needs this one's name."},
    {"-demux", "NAME", "Muster has one event loop."},
    {"-topolib", "NAME", "Muster always uses hwloc."},

};

constexpr Option refused_options[] = {
    {"--xml --xml-file", "", "There is no XML output; --json writes JSON Lines."},
    {"--xterm", "", "Start the terminal as the program: muster -n 2 xterm -e ./app."},
    {"--debug --debugger -tv --stop-on-exec --stop-in-init --stop-in-app", "",
     "Start Muster under the debugger, which finds the ranks through MPIR; or use muster stacks."},
    {"--dvm --hnp --system-server --keepalive", "", "Use muster pool start, and --pool."},
    {"--launch-agent", "", "Muster starts its own agents; --agent-path says where it is."},
    {"--singleton", "", "A program that spawns is started with muster -n 1."},
    {"--app-pmix-prefix", "", "Set the ranks' LD_LIBRARY_PATH with -x."},
    {"--gpu-support", "", "Use the MPI's own parameter, through --mca or -x."},
    {"--exec-agent", "", "Put the command in front of the program."},
    {"--report-pid --report-uri --report-events", "",
     "muster ps finds running jobs with no set-up."},
    {"--report-child-jobs-separately", "", "A spawned job's failure is always its parent's."},
    {"--continuous", "", "Use --keep-going or --max-restarts."},
    {"--forward-signals", "",
     "INT, TERM, HUP, QUIT, USR1 and USR2 are always forwarded, and muster signal sends any."},
    {"--set-cwd-to-session-dir", "", "That folder is removed with the job; use -wdir."},
    {"--index-argv-by-rank", "", "A program's arguments are never changed; read MUSTER_RANK."},
    {"--add-host --add-hostfile --max-vm-size", "", "Name the hosts to use with -H or --hostfile."},
    {"-order-nodes", "", "Hosts are used in the order given."},
    {"--cartofile -cf", "", "Topologies come from hwloc."},
    {"-gpu-subdevs-per-proc", "",
     "Name the subdevices in ZE_AFFINITY_MASK, and use --gpus-per-proc."},
    {"-soft -arch -file", "", "The MPI standard leaves these optional; give -n and -H."},
};

}  // namespace

constinit const Topic older_topic{"Other spellings", older_options, Topic::Scope::job, false};
constinit const Topic accepted_topic{"Accepted, with nothing left to do", accepted_options,
                                     Topic::Scope::any, false, Topic::Fate::accepted};
constinit const Topic refused_topic{"Refused", refused_options, Topic::Scope::any, false,
                                    Topic::Fate::refused};

}  // namespace muster::cli
