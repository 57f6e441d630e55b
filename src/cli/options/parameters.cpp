#include "cli/options/parameters.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "cli/options/table.hpp"
#include "os/files.hpp"
#include "plan/words.hpp"
#include "tune/mca.hpp"

namespace muster::cli {
namespace {

void choose_start_component(Draft& draft, std::string_view value) {
  if (value == "isolated") {
    draft.use_allocation = false;
    apply_option(draft, "launcher", "fork");
  } else if (value.starts_with('^')) {
    if (value.find("slurm") != std::string_view::npos) apply_option(draft, "launcher", "ssh");
  } else if (value.find(',') == std::string_view::npos) {
    apply_option(draft, "launcher", value == "slurm" ? "slurm" : "ssh");
  }
}

void use_hydra_hostfile(Draft& draft, std::string_view value) {
  draft.default_hosts = {HostSource::Kind::machinefile, std::string(value)};
}

constexpr Setting parameter_table[] = {
    {"plm", "-launcher", choose_start_component},
    {"plm_rsh_agent plm_ssh_agent orte_rsh_agent", "-launcher-exec",
     [](Draft& d, std::string_view v) {
       apply_option(d, "launcher-exec", trim(v.substr(0, v.find(" :"))));  // "ssh : rsh"
     }},
    {"plm_rsh_args plm_ssh_args", "--launcher-args",
     [](Draft& d, std::string_view v) { d.shell_arguments = split_words(v); }},
    {"plm_slurm_args", "--launcher-args",
     [](Draft& d, std::string_view v) { d.start.srun_arguments = split_words(v); }},
    {"plm_rsh_no_tree_spawn plm_ssh_no_tree_spawn", "--fanout 0",
     [](Draft& d, std::string_view v) {
       if (plan::parse_truth(v)) d.start.fanout = 0;
     }},
    {"routed_radix", "--fanout",
     [](Draft& d, std::string_view v) {
       if (d.start.fanout != 0) apply_option(d, "fanout", v);
     }},
    {"ras", "-rmk", [](Draft& d, std::string_view v) { d.use_allocation = !v.starts_with('^'); }},
    {"orte_default_hostfile prte_default_hostfile", "--default-hostfile"},
    {"orte_default_dash_host prte_default_dash_host", "-hosts",
     [](Draft& d, std::string_view v) {
       d.default_hosts = {HostSource::Kind::list, std::string(v)};
     }},
    {"orte_set_default_slots prte_set_default_slots", "--default-slots"},
    {"rmaps", "--map-by seq",
     [](Draft& d, std::string_view v) {
       if (v == "seq") apply_option(d, "map-by", v);
     }},
    {"rmaps_base_mapping_policy rmaps_default_mapping_policy", "--map-by"},
    {"rmaps_base_ranking_policy rmaps_default_ranking_policy", "--rank-by"},
    {"hwloc_base_binding_policy hwloc_default_binding_policy", "--bind-to"},
    {"rmaps_base_oversubscribe", "--oversubscribe"},
    {"rmaps_base_no_oversubscribe", "--nooversubscribe"},
    {"rmaps_base_no_schedule_local", "--nolocal"},
    {"rmaps_base_n_pernode rmaps_ppr_n_pernode", "-npernode"},
    {"rmaps_base_cpus_per_proc rmaps_base_cpus_per_rank", "--cpus-per-proc"},
    {"rmaps_rank_file_path orte_rankfile", "--rankfile"},
    {"hwloc_base_cpu_set hwloc_base_cpu_list hwloc_default_cpu_list", "--cpu-set"},
    {"hwloc_base_use_hwthreads_as_cpus", "--use-hwthread-cpus"},
    {"hwloc_base_mem_alloc_policy hwloc_default_mem_alloc_policy", "-membind"},
    {"hwloc_base_report_bindings rmaps_base_display_map", "--report-bindings"},
    {"orte_tag_output", "--tag-output"},
    {"orte_timestamp_output", "--timestamp-output"},
    {"orte_output_filename", "--output-filename"},
    {"iof_base_redirect_app_stderr_to_stdout", "--merge-stderr-to-stdout"},
    {"orte_enable_recovery", "--keep-going"},
    {"orte_abort_on_non_zero_status", "--keep-going, if false",
     [](Draft& d, std::string_view v) {
       if (!plan::parse_truth(v)) apply_option(d, "keep-going");
     }},
    {"orte_max_restarts", "--max-restarts"},
    {"odls_base_sigkill_timeout", "--grace"},
    {"orte_tmpdir_base prte_tmpdir_base", "--tmpdir"},
    {"orte_startup_timeout", "--start-timeout"},
    {"pmix_server_uri", "--names"},
    {"mpi_ft_enable", "--with-ft ulfm",
     [](Draft& d, std::string_view v) {
       apply_option(d, "with-ft", plan::parse_truth(v) ? "ulfm" : "no");
     }},
    {"mca_base_env_list", "-x, for each of A;B=1",
     [](Draft& d, std::string_view v) {
       for (const std::string& item : split_list(v, ';')) apply_option(d, "x", item);
     }},
};

// Where two say the same, the later wins.
constexpr Setting variable_table[] = {
    {"MPIEXEC_TIMEOUT", "--timeout"},
    {"MPIEXEC_UNIVERSE_SIZE", "-usize"},
    {"MPIEXEC_PREFIX_DEFAULT", "-l", [](Draft& d, std::string_view) { apply_option(d, "l"); }},
    {"I_MPI_HYDRA_HOST_FILE HYDRA_HOST_FILE", "-f, if no hosts are named", use_hydra_hostfile},
    {"I_MPI_PERHOST", "--default-slots",
     [](Draft& d, std::string_view v) {
       if (parse_number<std::uint32_t>(v)) apply_option(d, "default-slots", v);
     }},
    {"HYDRA_BOOTSTRAP HYDRA_LAUNCHER", "-launcher"},
    {"HYDRA_BOOTSTRAP_EXEC HYDRA_LAUNCHER_EXEC", "-launcher-exec"},
    {"I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS HYDRA_LAUNCH_EXTRA_ARGS HYDRA_LAUNCHER_EXTRA_ARGS",
     "--launcher-args"},
    {"HYDRA_RMK", "-rmk"},
    {"HYDRA_IFACE", "-iface"},
    {"HYDRA_BINDING", "--bind-to"},
    {"HYDRA_MAPPING", "--map-by"},
    {"HYDRA_MEMBIND", "-membind"},
    {"HYDRA_ENV", "-genvall or -genvnone",
     [](Draft& d, std::string_view v) { apply_option(d, v == "none" ? "genvnone" : "genvall"); }},
    {"HYDRA_DEBUG", "--verbose"},
    {"HYDRA_TOPO_DEBUG", "--report-bindings"},
    {"MUSTER_PERSONALITY", "--personality"},
    {"MUSTER_SHARE_NAMES", "--share-names"},
    {"MUSTER_NAMES", "--names"},
};

void apply_setting(Draft& draft, const Setting& setting, std::string_view name,
                   std::string_view value) {
  if (trim(value).empty()) return;
  try {
    if (setting.apply != nullptr) return setting.apply(draft, value);
    const std::string_view option = without_dashes(setting.option);
    if (!find_option(option).option->values.empty() || plan::parse_truth(value)) {
      apply_option(draft, option, value);
    }
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", name, error.what()));
  }
}

// Calls `visit` with each of a setting's names.
void for_each_name(const Setting& setting, auto visit) {
  for (std::string_view rest = setting.names; !rest.empty();) {
    const auto [name, others] = cut(rest, ' ');
    visit(name);
    rest = others;
  }
}

std::string_view unquoted(std::string_view value) {
  const bool quoted = value.starts_with('"') && value.find('"', 1) + 1 == value.size();
  return quoted ? value.substr(1, value.size() - 2) : value;
}

// The MPI reads the same file for its own parameters.
void read_user_parameters(Draft& draft) {
  const auto home = lookup(draft.surroundings.environment, "HOME");
  if (!home) return;
  const std::string path = *home + "/.openmpi/mca-params.conf";
  for_each_line(os::try_read_file(path).value_or(""), path,
                [&](std::string_view line, std::size_t) {
                  const auto [name, value] = tune::read_mca_line(line);
                  set_launcher_parameter(draft, name, unquoted(value));
                });
}

}  // namespace

std::span<const Setting> launcher_parameters() { return parameter_table; }
std::span<const Setting> launcher_variables() { return variable_table; }

bool set_launcher_parameter(Draft& draft, std::string_view name, std::string_view value) {
  for (const Setting& setting : parameter_table) {
    bool found = false;
    for_each_name(setting, [&](std::string_view known) { found = found || known == name; });
    if (!found) continue;
    apply_setting(draft, setting, name, value);
    return true;
  }
  return false;
}

void set_parameter(Draft& draft, std::string_view name, std::string_view value, bool global) {
  if (name.empty() || name.find_first_of("= ") != std::string_view::npos) {
    throw UsageError(fmt::format("'{:.80}' is not a parameter's name", name));
  }
  value = unquoted(value);
  if (set_launcher_parameter(draft, name, value)) return;
  (global ? draft.exported : draft.exports())[fmt::format("OMPI_MCA_{}", name)] = value;
}

void read_tuning_file(Draft& draft, const std::string& path) {
  for_each_line(draft.read_file(path), path, [&](std::string_view line, std::size_t) {
    if (!line.starts_with('-')) {
      const auto [name, value] = cut(line, '=');
      return set_parameter(draft, trim(name), trim(value));
    }
    const std::vector<std::string> words = split_words(line);
    for (std::size_t at = 0; at < words.size();) {
      if ((words[at] == "-x" || words[at] == "--x") && at + 1 < words.size()) {
        apply_option(draft, "x", words[at + 1]);
        at += 2;
      } else if ((words[at] == "-mca" || words[at] == "--mca") && at + 2 < words.size()) {
        set_parameter(draft, words[at + 1], words[at + 2]);
        at += 3;
      } else {
        throw UsageError("a line has 'name = value', '--mca name value' or '-x NAME=VALUE'");
      }
    }
  });
}

void apply_standing_settings(Draft& draft) {
  const Environment& environment = draft.surroundings.environment;
  if (!draft.surroundings.in_batch) read_user_parameters(draft);
  for (const Setting& setting : variable_table) {
    for_each_name(setting, [&](std::string_view name) {
      const auto found = environment.find(name);
      if (found != environment.end()) apply_setting(draft, setting, name, found->second);
    });
  }
  for (const std::string prefix : {"OMPI_MCA_", "PRTE_MCA_"}) {
    for (const auto& [name, value] : draft.variables_matching(prefix + '*')) {
      try {
        set_launcher_parameter(draft, name.substr(prefix.size()), value);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}{}", prefix, error.what()));
      }
    }
  }
}

}  // namespace muster::cli
