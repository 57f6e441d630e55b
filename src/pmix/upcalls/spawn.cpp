#include <fmt/core.h>

#include "os/files.hpp"
#include "plan/spawn_info.hpp"
#include "pmix/upcalls/upcalls.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmix {
namespace {

struct SpawnSection {
  plan::App app;
  plan::Info info;
};

// Turns PMIx's attributes back into the info keys of MPI_Comm_spawn.
void read_attributes(const Directives& directives, SpawnSection& section) {
  static constexpr std::array<std::pair<const char*, const char*>, 10> keys{{
      {PMIX_WDIR, "wdir"},
      {PMIX_PREFIX, "path"},
      {PMIX_HOST, "host"},
      {PMIX_HOSTFILE, "hostfile"},
      {PMIX_ADD_HOST, "add-host"},
      {PMIX_ADD_HOSTFILE, "add-hostfile"},
      {PMIX_MAPBY, "map_by"},
      {PMIX_PPR, "ppr"},
      {PMIX_RANKBY, "rank_by"},
      {PMIX_BINDTO, "bind_to"},
  }};
  for (const auto& [attribute, key] : keys) {
    const auto value = directives.text(attribute);
    if (!value) continue;
    section.info.emplace_back(
        key, std::string_view(attribute) == PMIX_PREFIX ? *value + "/bin" : *value);
  }
  for (const pmix_info_t& info : directives) {
    if (info.value.type != PMIX_ENVAR || std::string_view(info.key) != PMIX_SET_ENVAR) continue;
    const pmix_envar_t& variable = info.value.data.envar;
    if (variable.value != nullptr) section.app.environment[variable.envar] = variable.value;
  }
}

SpawnSection read_section(const pmix_app_t& app, const Directives& for_all) {
  SpawnSection section{
      {.argv = strings_of(app.argv), .directory = app.cwd == nullptr ? "" : app.cwd}};
  if (app.cmd != nullptr) {
    section.app.argv.resize(std::max<std::size_t>(section.app.argv.size(), 1));
    section.app.argv.front() = app.cmd;
  }
  if (app.maxprocs > 0) section.app.count = app.maxprocs;
  read_attributes(for_all, section);
  read_attributes({app.info, app.ninfo}, section);
  for (const std::string& entry : strings_of(app.env)) {
    const auto equals = entry.find('=');
    if (equals == std::string::npos) continue;
    section.app.environment[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return section;
}

// Throws Error.
wire::Spawn spawn_request(const wire::Party& parent, std::vector<SpawnSection> sections) {
  wire::Spawn spawn{.parent = {parent.job, parent.rank}};
  for (SpawnSection& section : sections) {
    const std::string folder = section.app.directory + "/";
    const auto read = [&](const std::string& path) {
      return os::read_file(path.starts_with('/') ? path : folder + path);
    };
    plan::apply_spawn_info(section.info, read, section.app, spawn.policy, spawn.added_hosts);
    spawn.apps.push_back(std::move(section.app));
  }
  return spawn;
}

pmix_status_t on_spawn(const pmix_proc_t* client, const pmix_info_t* infos, std::size_t count,
                       const pmix_app_t* apps, std::size_t app_count, pmix_spawn_cbfunc_t callback,
                       void* data) {
  if (app_count == 0) return PMIX_ERR_BAD_PARAM;
  std::vector<SpawnSection> sections;
  for (const pmix_app_t& app : std::span(apps, app_count)) {
    sections.push_back(read_section(app, {infos, count}));
  }
  const auto port = lookup(sections.front().app.environment, "OMPI_PARENT_PORT");
  return defer_for_rank(*client, [=](Server& server, const wire::Party& who) {
    const auto answer = [=, &server](const Result<wire::Spawn::Reply>& spawned) {
      pmix_proc_t child{};
      if (spawned) {
        child = Proc{JobName{who.pool, who.family, spawned->job}.text()}.raw();
        if (port) server.awaited_children()[*port] = spawned->job;
      } else {
        // The caller gets only a number.
        const std::string why =
            fmt::format("muster: cannot spawn: {}\n", spawned.failure().message);
        server.messenger().send(Name::head(), wire::Notice{who.job, why, why});
      }
      const pmix_status_t status = spawned ? PMIX_SUCCESS : PMIX_ERR_JOB_FAILED_TO_LAUNCH;
      server.library().run_inside([=]() mutable { callback(status, child.nspace, data); });
    };
    try {
      server.messenger().request(Name::head(), spawn_request(who, sections), answer);
    } catch (const Error& error) {
      answer(Failure{Failure::Kind::invalid, error.what()});
    }
  });
}

}  // namespace

void offer_spawn(pmix_server_module_t& upcalls) { upcalls.spawn = on_spawn; }

}  // namespace muster::pmix
