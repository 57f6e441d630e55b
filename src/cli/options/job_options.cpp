// What to run, in which environment, and what ends it.
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/duration.hpp"
#include "cli/options/help.hpp"
#include "cli/options/parameters.hpp"
#include "cli/options/table.hpp"
#include "plan/words.hpp"

namespace muster::cli {
namespace {

void set_variable(Environment& environment, std::string_view name, std::string_view value) {
  if (name.empty()) throw UsageError("the variable has no name");
  environment[std::string(name)] = value;
}

void export_variable(Draft& draft, Values values) {
  const auto [name, value] = cut(values.first, '=');
  if (name != values.first || name.empty()) return set_variable(draft.exports(), name, value);
  for (const auto& [found, text] : draft.variables_matching(name)) draft.exports()[found] = text;
}

Inheritance only(std::string_view list) {
  const auto names = split_list(list);
  return {false, {names.begin(), names.end()}};
}

void set_personality(Draft& draft, Values values) {
  const std::string name = lower_case(values.first);
  if (name == "ompi" || name == "ompi4" || name == "ompi5") {
    draft.job.personality = wire::Personality::ompi;
  } else if (name == "hydra" || name == "mpich") {
    draft.job.personality = wire::Personality::hydra;
  } else if (name == "both") {
    draft.job.personality = wire::Personality::both;
  } else {
    throw UsageError(fmt::format("'{:.80}' is not one of ompi, hydra, both", values.first));
  }
}

void set_fault_tolerance(Draft& draft, Values values) {
  const std::string name = lower_case(values.first);
  if (name == "ulfm" || name == "mpi" || name == "yes" || name == "true") {
    draft.job.tolerance = wire::Tolerance::ulfm;
  } else if (name != "no" && name != "false") {
    throw UsageError(fmt::format("'{:.80}' is not one of ulfm, no", values.first));
  } else if (draft.job.tolerance == wire::Tolerance::ulfm) {
    draft.job.tolerance = wire::Tolerance::none;
  }
}

void set_timeout(Draft& draft, Values values) {
  const auto limit = values.first == "-1" ? wire::Milliseconds{} : parse_duration(values.first);
  draft.job.timeout = limit.count() > 0 ? std::optional(limit) : std::nullopt;
}

void set_universe(Draft& draft, Values values) {
  const std::string word = lower_case(values.first);
  draft.job.universe.reset();
  if (word != "system" && word != "infinite") draft.job.universe = plan::parse_count(word);
}

constexpr Option program_options[] = {
    {"-n -np -c", "N",
     "Start N ranks of this section's program. Without it, the job fills its slots.",
     [](Draft& d, Values v) { d.section().app.count = plan::parse_count(v.first); }},
    {"-wdir -wd", "DIR", "Run this section in DIR.",
     [](Draft& d, Values v) { d.section().app.directory = d.absolute(v.first); }},
    {"-path", "DIRS", "Look for this section's program in these folders before PATH.",
     [](Draft& d, Values v) {
       for (const std::string& folder : split_list(v.first, ':')) {
         d.section().app.search_path.push_back(d.absolute(folder));
       }
     }},
    {"--app -configfile", "FILE", "Read the sections from FILE, one on each line.",
     [](Draft& d, Values v) {
       if (!d.app_file.empty()) throw UsageError("a launch has only one such file");
       if (v.first.empty()) throw UsageError("the name is empty");
       d.app_file = v.first;
     }},
    {"--separator", "WORD", "Part the sections with WORD, so that a program can be passed a ':'.",
     [](Draft& d, Values v) { d.separator = v.first; }},
    {"--pset", "NAME", "Put this section's ranks in a process set, for MPI Sessions.",
     [](Draft& d, Values v) {
       if (v.first.empty()) throw UsageError("the name is empty");
       d.job.psets[static_cast<std::uint32_t>(d.sections.size() - 1)].push_back(v.text());
     }},
    {"--pool", "NAME", "Run the job in a pool that is up.",
     [](Draft& d, Values v) { d.launch.pool_name = v.first; }},
    {"--bcast --preload-binary -s", "", "Send the programs to the other hosts.",
     [](Draft& d, Values) { d.job.ship_programs = true; }},
    {"--preload-files", "FILES", "Send these files, parted by commas, to the other hosts.",
     [](Draft& d, Values v) {
       for (const auto& file : split_list(v.first)) d.job.ship_files.push_back(d.absolute(file));
     }},
    {"-usize", "N", "Set MPI_UNIVERSE_SIZE. The default, SYSTEM and INFINITE give the slots.",
     set_universe},
    {"--memory-alloc-kinds", "KINDS", "Ask the MPI for these kinds of memory allocation.",
     [](Draft& d, Values v) { d.job.memory_kinds = v.first; }},
};

constexpr Option environment_options[] = {
    {"-x", "NAME[=VALUE]",
     "Set a variable, or pass one on; NAME* passes all that start so. In the first section it "
     "holds for all, and a later section overrides it.",
     export_variable},
    {"-genv", "NAME=VALUE", "Set a variable for all sections. A space may stand for the =.",
     [](Draft& d, Values v) { set_variable(d.exported, v.first, v.second); }},
    {"-env", "NAME=VALUE", "Set a variable for this section. A space may stand for the =.",
     [](Draft& d, Values v) { set_variable(d.section().app.environment, v.first, v.second); }},
    {"-genvlist", "NAMES", "Pass on only these of the caller's variables.",
     [](Draft& d, Values v) { d.inheritance = only(v.first); }},
    {"-genvnone", "", "Pass on none of the caller's variables.",
     [](Draft& d, Values) { d.inheritance = only(""); }},
    {"-genvall", "", "Pass on all of the caller's variables, which is the default.",
     [](Draft& d, Values) { d.inheritance = {}; }},
    {"-envlist", "NAMES", "As -genvlist, for this section.",
     [](Draft& d, Values v) { d.section().inheritance = only(v.first); }},
    {"-envnone", "", "As -genvnone, for this section.",
     [](Draft& d, Values) { d.section().inheritance = only(""); }},
    {"-envall", "", "As -genvall, for this section.",
     [](Draft& d, Values) { d.section().inheritance = Inheritance{}; }},
    {"--personality", "ompi|hydra", "Give the ranks only that launcher's variables.",
     set_personality},
    {"--torch", "", "Set RANK, WORLD_SIZE, MASTER_ADDR and the rest for torch.distributed.",
     [](Draft& d, Values) { d.job.torch = true; }},
    {"--no-tune", "", "Add none of the settings that make the MPI start faster.",
     [](Draft& d, Values) { d.job.tune = false; }},
};

constexpr Option parameter_options[] = {
    {"--mca --omca", "NAME VALUE",
     "Set an MCA parameter. The launcher's own take effect, and the rest go to the MPI, as -x "
     "does.",
     [](Draft& d, Values v) { set_parameter(d, v.first, v.second); }},
    {"--gmca --gomca", "NAME VALUE", "As --mca, for all sections.",
     [](Draft& d, Values v) { set_parameter(d, v.first, v.second, true); }},
    {"--prtemca --gprtemca", "NAME VALUE", "Set one of the launcher's own parameters.",
     [](Draft& d, Values v) { set_launcher_parameter(d, v.first, v.second); }},
    {"--pmixmca --gpmixmca", "NAME VALUE", "Set a parameter of the ranks' PMIx library.",
     [](Draft& d, Values v) { d.exported["PMIX_MCA_" + v.text()] = v.second; }},
    {"--tune -am --amca", "FILES", "Read parameters, and -x options, from these files.",
     [](Draft& d, Values v) {
       for (const std::string& file : split_list(v.first)) read_tuning_file(d, file);
     }},
};

constexpr Option control_options[] = {
    {"--timeout", "TIME",
     "End the job after so long, with status 124. Seconds, or 10m, or 1:30:00.", set_timeout},
    {"--grace", "TIME", "How long ranks have to exit before they are killed. The default is 10 s.",
     [](Draft& d, Values v) { d.job.grace = parse_duration(v.first); }},
    {"--keep-going --enable-recovery", "", "Let the other ranks run on when one fails.",
     [](Draft& d, Values) {
       if (d.job.tolerance == wire::Tolerance::none) d.job.tolerance = wire::Tolerance::keep_going;
     }},
    {"--keep-orphans", "", "Spare what the ranks left running, after a clean end.",
     [](Draft& d, Values) { d.job.keep_orphans = true; }},
    {"--with-ft", "ulfm|no", "Tell Open MPI's surviving ranks of a failure, and let them go on.",
     set_fault_tolerance},
    {"-disable-auto-cleanup", "", "The same for MPICH.",
     [](Draft& d, Values) { d.job.tolerance = wire::Tolerance::no_cleanup; }},
    {"--max-restarts", "N", "Start a failed job again, up to N times. MUSTER_ATTEMPT counts them.",
     [](Draft& d, Values v) { d.job.max_restarts = plan::parse_count(v.first, 0); }},
};

constexpr Option help_options[] = {
    {"--help -h", "[all]", "Show the common options, or all of them.",
     [](Draft& d, Values v) { d.launch.printout = help_text(v.first); }},
    {"--version -V -info", "", "Show the version.",
     [](Draft& d, Values) { d.launch.printout = version_text(); }},
};

}  // namespace

constinit const Topic program_topic{"Programs", program_options};
constinit const Topic environment_topic{"Environment", environment_options};
constinit const Topic parameter_topic{"MCA parameters", parameter_options, Topic::Scope::any};
constinit const Topic control_topic{"Time limits and failures", control_options};
constinit const Topic help_topic{"Help", help_options};

}  // namespace muster::cli
