#include "pmix/job_facts.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <numeric>

#include "base/text.hpp"
#include "pmix/job_name.hpp"

namespace muster::pmix {
namespace {

// A description takes kilobytes a rank, so a large job goes to libpmix in parts.
constexpr Rank ranks_per_call = 1024;

std::string number_list(const std::vector<std::uint32_t>& numbers, std::string_view separator) {
  return fmt::to_string(fmt::join(numbers, separator));
}

std::vector<Rank> first_ranks(const plan::Plan& plan) {
  std::vector<Rank> firsts(plan.app_sizes.size());
  std::exclusive_scan(plan.app_sizes.begin(), plan.app_sizes.end(), firsts.begin(), Rank{0});
  return firsts;
}

class Facts {
 public:
  Facts(Library& library, const wire::Enrol& job, std::optional<plan::Node> node)
      : library_(library),
        job_(job),
        plan_(job.launch.plan),
        node_(node),
        name_(JobName::of(job.launch)),
        firsts_(first_ranks(plan_)),
        seen_on_(plan_.node_count()) {}

  Infos of_job() {
    Infos infos;
    infos.text(PMIX_JOBID, job_.launch.label)
        .u32(PMIX_JOB_SIZE, plan_.size())
        .u32(PMIX_MAX_PROCS, plan_.size())
        .u32(PMIX_UNIV_SIZE, plan_.universe)
        .u32(PMIX_NUM_NODES, plan_.node_count())
        .u32(PMIX_JOB_NUM_APPS, firsts_.size())
        .text("OMPI_APP_SIZES", number_list(plan_.app_sizes, " "))
        .text("OMPI_FIRST_RANKS", number_list(firsts_, " "));
    if (const auto& parent = job_.launch.parent) {
      infos.flag(PMIX_SPAWNED)
          .proc(PMIX_PARENT_ID, {name_.relative(parent->job).text(), parent->rank});
    }
    add_hosts(infos);
    for (std::uint32_t app = 0; app < firsts_.size(); ++app)
      infos.nest(PMIX_APP_INFO_ARRAY, of_app(app));
    if (node_) {
      infos.text(PMIX_TMPDIR, job_.folder)
          .text(PMIX_NSDIR, job_.job_folder())
          .flag(PMIX_TDIR_RMCLEAN);
    }
    return infos;
  }

  // Ask for each in turn.
  Infos of_rank(Rank rank) {
    const plan::Node node = plan_.node_of(rank);
    const std::uint32_t app = plan_.app_of(rank);
    const std::size_t local = seen_on_[node]++;
    Infos infos;
    infos.rank(PMIX_RANK, rank)
        .u32(PMIX_APPNUM, app)
        .u32(PMIX_NODEID, node)
        .u16(PMIX_LOCAL_RANK, local)
        .u16(PMIX_NODE_RANK, local);
    add_process_set(infos, app);
    if (node != node_) return infos;
    infos.rank(PMIX_GLOBAL_RANK, rank)
        .rank(PMIX_APP_RANK, rank - firsts_[app])
        .u32(PMIX_REINCARNATION, job_.launch.attempt)
        .text(PMIX_PROCDIR, job_.rank_folder(rank));
    if (const IdSet& cpus = job_.seating.seats.at(local).cpus; !cpus.empty()) {
      add_binding(infos, cpus);
    }
    return infos;
  }

 private:
  // libpmix works out each host's peers, size and leader from the two maps.
  void add_hosts(Infos& infos) const {
    const std::vector<std::string> hosts = plan_.host_names();
    std::vector<std::string> ranks;
    for (plan::Node node = 0; node < hosts.size(); ++node) {
      ranks.push_back(number_list(plan_.ranks_on(node), ","));
      const plan::Seating& seating = plan_.seating_of(node);
      Infos host;
      host.text(PMIX_HOSTNAME, hosts[node])
          .u32(PMIX_NODEID, node)
          .u32(PMIX_NODE_SIZE, seating.seats.size());
      // Open MPI looks only at whether it is there.
      if (node == node_ ? job_.seating.oversubscribed : seating.oversubscribed)
        host.flag(PMIX_NODE_OVERSUBSCRIBED);
      infos.nest(PMIX_NODE_INFO_ARRAY, std::move(host));
    }
    infos.text(PMIX_NODE_MAP, "raw:" + join(hosts, ","))
        .text(PMIX_PROC_MAP, "raw:" + join(ranks, ";"));
  }

  [[nodiscard]] Infos of_app(std::uint32_t app) const {
    const plan::App& section = job_.launch.spec.apps[app];
    Infos infos;
    infos.u32(PMIX_APPNUM, app)
        .u32(PMIX_APP_SIZE, plan_.app_sizes[app])
        .rank(PMIX_APPLDR, firsts_[app])
        .text(PMIX_APP_ARGV, join(section.argv, " "))
        .text(PMIX_WDIR, section.directory);
    add_process_set(infos, app);
    return infos;
  }

  // Releases differ on whether this is a fact of a rank or of its section. It has room for one
  // name, and every rank must have it.
  void add_process_set(Infos& infos, std::uint32_t app) const {
    const auto& sets = job_.launch.spec.psets;
    if (sets.empty()) return;
    const auto names = sets.find(app);
    const bool none = names == sets.end() || names->second.empty();
    infos.text(PMIX_PSET_NAME, none ? name_.text() : names->second.front());
  }

  void add_binding(Infos& infos, const IdSet& cpus) {
    infos.text(PMIX_CPUSET, cpus.text());
    const std::string& locality = library_.locality(cpus);
    if (locality.empty()) return;
    // It starts with the packages: "SK0:L30:...".
    infos.text(PMIX_LOCALITY_STRING, locality)
        .u16(PMIX_PACKAGE_RANK, seen_in_package_[locality.substr(0, locality.find(':'))]++);
  }

  Library& library_;
  const wire::Enrol& job_;
  const plan::Plan& plan_;
  std::optional<plan::Node> node_;
  JobName name_;
  std::vector<Rank> firsts_;
  std::vector<std::size_t> seen_on_;
  std::map<std::string, std::size_t> seen_in_package_;
};

}  // namespace

void register_job(Library& library, const wire::Enrol& job, std::optional<plan::Node> node) {
  const plan::Plan& plan = job.launch.plan;
  const std::vector<Rank> here = node ? plan.ranks_on(*node) : std::vector<Rank>();
  pmix_proc_t proc = Proc{JobName::of(job.launch).text()}.raw();
  for (const Rank rank : here) {
    proc.rank = rank;
    library.api().PMIx_server_register_client(&proc, ::geteuid(), ::getegid(), nullptr,
                                              Completion::run, nullptr);
  }
  Facts facts(library, job, node);
  Infos infos = facts.of_job();
  const Rank size = plan.size();
  for (Rank rank = 0; rank < size; ++rank) {
    infos.nest(PMIX_PROC_DATA, facts.of_rank(rank));
    if (rank + 1 < size && (rank + 1) % ranks_per_call != 0) continue;
    library.check(
        library.api().PMIx_server_register_nspace(proc.nspace, static_cast<int>(here.size()),
                                                  infos.data(), infos.count(), nullptr, nullptr),
        "libpmix refused the job");
    infos = {};
  }
}

std::map<std::string, IdSet> process_sets(const wire::Launch& launch) {
  const std::vector<Rank> firsts = first_ranks(launch.plan);
  std::map<std::string, IdSet> sets;
  for (const auto& [app, names] : launch.spec.psets) {
    for (const std::string& name : names) {
      sets[name].insert(IdSet::span(firsts.at(app), launch.plan.app_sizes.at(app)));
    }
  }
  return sets;
}

}  // namespace muster::pmix
