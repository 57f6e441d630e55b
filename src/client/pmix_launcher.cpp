#include <fmt/core.h>
#include <pmix.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "client/launcher.hpp"
#include "os/library.hpp"
#include "os/self.hpp"

// libpmix's macros call into the library, which is not linked, so its structs are filled in by
// hand.
namespace muster::client {
namespace {

struct PmixClient {
  os::Library so{"libpmix.so.2"};
  MUSTER_IMPORT(so, PMIx_Abort);
  MUSTER_IMPORT(so, PMIx_Commit);
  MUSTER_IMPORT(so, PMIx_Error_string);
  MUSTER_IMPORT(so, PMIx_Fence);
  MUSTER_IMPORT(so, PMIx_Finalize);
  MUSTER_IMPORT(so, PMIx_Get);
  MUSTER_IMPORT(so, PMIx_Init);
  MUSTER_IMPORT(so, PMIx_Lookup);
  MUSTER_IMPORT(so, PMIx_Publish);
  MUSTER_IMPORT(so, PMIx_Put);
  MUSTER_IMPORT(so, PMIx_Register_event_handler);
  MUSTER_IMPORT(so, PMIx_Spawn);
  MUSTER_IMPORT(so, PMIx_Unpublish);
};

// libpmix only reads what it is given, but doesn't say const.
char* lent(std::string_view text) {
  return const_cast<char*>(text.data());  // NOLINT(*-const-cast)
}

pmix_info_t info_of(std::string_view key, const pmix_value_t& value) {
  pmix_info_t info{.value = value};
  key.copy(info.key, PMIX_MAX_KEYLEN);
  return info;
}

// What a value from libpmix holds, if it is of a kind that is of use here.
struct PmixValue {
  std::optional<Bytes> bytes;
  std::optional<std::uint32_t> number;

  // Frees what the value points to.
  static PmixValue take(const pmix_value_t& value) {
    using Owned = std::unique_ptr<char, decltype(&std::free)>;
    if (value.type == PMIX_STRING && value.data.string != nullptr) {
      return {.bytes = Owned(value.data.string, std::free).get()};
    }
    if (value.type == PMIX_BYTE_OBJECT) {
      return {.bytes = Bytes(Owned(value.data.bo.bytes, std::free).get(), value.data.bo.size)};
    }
    if (value.type == PMIX_BOOL) return {.number = value.data.flag};
    if (value.type == PMIX_UINT16) return {.number = value.data.uint16};
    if (value.type == PMIX_UINT32 || value.type == PMIX_INT) return {.number = value.data.uint32};
    return {};
  }
};

// Takes word of failed ranks from libpmix's thread to the loop's.
struct FailureRelay {
  os::Loop::Poster post;
  std::string job;
  Launcher::Failed failed;

  static void notified(std::size_t /*handler*/, pmix_status_t /*event*/,
                       const pmix_proc_t* /*source*/, pmix_info_t* infos, std::size_t count,
                       pmix_info_t* /*results*/, std::size_t /*result_count*/,
                       pmix_event_notification_cbfunc_fn_t done, void* context) {
    const FailureRelay* relay = nullptr;
    const pmix_proc_t* affected = nullptr;
    for (const pmix_info_t& info : std::span(infos, count)) {
      const std::string_view key = info.key;
      if (key == PMIX_EVENT_RETURN_OBJECT) relay = static_cast<FailureRelay*>(info.value.data.ptr);
      if (key == PMIX_EVENT_AFFECTED_PROC) affected = info.value.data.proc;
    }
    if (relay != nullptr && affected != nullptr && affected->nspace == relay->job) {
      relay->post([relay, rank = affected->rank] { relay->failed({rank}); });
    }
    if (done != nullptr) done(PMIX_SUCCESS, nullptr, 0, nullptr, nullptr, context);
  }
};

class PmixLauncher final : public Launcher {
 public:
  PmixLauncher(os::Loop& loop, const Environment& environment, std::chrono::seconds patience)
      : loop_(loop), patience_(static_cast<int>(patience.count())) {
    const std::string job = muster::lookup(environment, "PMIX_NAMESPACE").value_or("");
    const pmix_status_t status = pmix_.PMIx_Init(&self_, nullptr, 0);
    // With no server to be found, libpmix makes a job of one.
    if (status != PMIX_SUCCESS || self_.nspace != job) {
      throw RuntimeError(
          Errc::launcher,
          fmt::format("cannot reach the launcher: the PMIx server of job {} doesn't answer ({}); "
                      "pass on all PMIX_ variables and the launcher's temporary folder, or unset "
                      "PMIX_NAMESPACE and PMIX_RANK to run alone",
                      job, pmix_.PMIx_Error_string(status)));
    }
    const Rank size = fact(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE).number.value_or(0);
    if (self_.rank >= size) throw RuntimeError(Errc::launcher, "the launcher gave no job size");
    const auto peers = IdSet::parse(fact(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS).bytes.value_or(""));
    identity_ = {.launcher = job.starts_with("slurm.pmix.")                  ? "Slurm's PMIx"
                             : environment.contains("OMPI_MCA_orte_hnp_uri") ? "ORTE"
                                                                             : "PMIx",
                 .job = job,
                 .rank = self_.rank,
                 .size = size,
                 .universe = fact(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE).number.value_or(0),
                 .app = fact(self_.rank, PMIX_APPNUM).number.value_or(0),
                 .spawned = environment.contains(spawn_mark),
                 .node_rank = fact(self_.rank, PMIX_NODE_RANK).number,
                 .local_peers = peers && peers->contains(self_.rank) ? peers : std::nullopt};
  }

  // libpmix's thread must not outlive the relay.
  ~PmixLauncher() override {
    if (relay_.post && !finalized_) pmix_.PMIx_Finalize(nullptr, 0);
  }

  std::optional<std::string> job_directory() override {
    auto path = fact(PMIX_RANK_WILDCARD, PMIX_NSDIR).bytes;
    return path && ::access(path->c_str(), W_OK | X_OK) == 0 ? path : std::nullopt;
  }

  // Some of libpmix's stores take no value that is larger than their segments.
  [[nodiscard]] std::size_t longest_value() const override { return std::size_t{512} << 10; }

  void put(const std::string& key, std::string_view bytes) override {
    pmix_value_t value{.type = PMIX_BYTE_OBJECT, .data = {.bo = {lent(bytes), bytes.size()}}};
    check("put", pmix_.PMIx_Put(PMIX_GLOBAL, key_of(key).c_str(), &value));
  }

  void fence() override {
    const std::array infos{info_of(PMIX_COLLECT_DATA, {PMIX_BOOL, {.flag = true}}), time_limit()};
    const pmix_proc_t all = proc(PMIX_RANK_WILDCARD);
    check("commit", pmix_.PMIx_Commit());
    check("barrier", pmix_.PMIx_Fence(&all, 1, infos.data(), infos.size()));
  }

  Bytes get(Rank rank, const std::string& key) override {
    auto value = fetch(rank, key_of(key).c_str(), time_limit()).bytes;
    if (value) return std::move(*value);
    throw RuntimeError(Errc::launcher, fmt::format("the launcher has lost what rank {} put", rank));
  }

  void publish(const std::string& name, const std::string& value) override {
    const pmix_info_t info = info_of(name, {PMIX_STRING, {.string = lent(value)}});
    check("publish", pmix_.PMIx_Publish(&info, 1));
  }

  std::optional<std::string> lookup(const std::string& name) override {
    pmix_pdata_t found{};
    name.copy(found.key, PMIX_MAX_KEYLEN);
    const pmix_status_t status = pmix_.PMIx_Lookup(&found, 1, nullptr, 0);
    if (status != PMIX_ERR_NOT_FOUND) check("lookup", status);
    return PmixValue::take(found.value).bytes;
  }

  void unpublish(const std::string& name) override {
    std::array<char*, 2> keys{lent(name), nullptr};
    check("unpublish", pmix_.PMIx_Unpublish(keys.data(), nullptr, 0));
  }

  void spawn(const std::vector<std::string>& command, int count) override {
    std::vector<char*> argv(command.size() + 1);
    std::ranges::transform(command, argv.begin(), lent);
    const std::string mark = std::string(spawn_mark) + "=1";
    std::array<char*, 2> environment{lent(mark), nullptr};
    const std::string directory = os::current_directory();
    const pmix_app_t app{.cmd = argv[0],
                         .argv = argv.data(),
                         .env = environment.data(),
                         .cwd = lent(directory),
                         .maxprocs = count};
    pmix_nspace_t job{};
    check("spawn", pmix_.PMIx_Spawn(nullptr, 0, &app, 1, job));
  }

  void watch_failures(Failed failed) override {
    // ORTE and Slurm take the handler, and never call it.
    if (identity_.launcher != "PMIx") refuse("notice of failures");
    relay_ = {loop_.poster(), identity_.job, std::move(failed)};
    std::array events{PMIX_ERR_PROC_ABORTED, PMIX_ERR_PROC_ABORTED_BY_SIG,
                      PMIX_ERR_PROC_TERM_WO_SYNC};
    pmix_info_t info = info_of(PMIX_EVENT_RETURN_OBJECT, {PMIX_POINTER, {.ptr = &relay_}});
    const pmix_status_t handler = pmix_.PMIx_Register_event_handler(
        events.data(), events.size(), &info, 1, FailureRelay::notified, nullptr, nullptr);
    check("notice of failures", std::min(handler, PMIX_SUCCESS));
  }

  void finalize() override {
    finalized_ = true;
    check("finalize", pmix_.PMIx_Finalize(nullptr, 0));
  }

  void abort(int status, const std::string& message) override {
    pmix_.PMIx_Abort(status, message.c_str(), nullptr, 0);
  }

 private:
  // Launchers don't agree on how to say so.
  static constexpr std::string_view spawn_mark = "MUSTER_SPAWNED";

  static std::string key_of(const std::string& key) { return "muster." + key; }
  [[nodiscard]] pmix_info_t time_limit() const {
    return info_of(PMIX_TIMEOUT, {PMIX_INT, {.integer = patience_}});
  }
  [[nodiscard]] pmix_proc_t proc(pmix_rank_t rank) const {
    pmix_proc_t named = self_;
    named.rank = rank;
    return named;
  }

  void check(std::string_view what, pmix_status_t status) const {
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED) return;
    if (status == PMIX_ERR_NOT_SUPPORTED) refuse(what);
    throw RuntimeError(Errc::launcher, fmt::format("the launcher refused {}: {}", what,
                                                   pmix_.PMIx_Error_string(status)));
  }

  PmixValue fetch(pmix_rank_t rank, const char* key, const pmix_info_t& how) const {
    const pmix_proc_t owner = proc(rank);
    pmix_value_t* value = nullptr;
    if (pmix_.PMIx_Get(&owner, key, &how, 1, &value) != PMIX_SUCCESS) return {};
    return PmixValue::take(*std::unique_ptr<pmix_value_t, decltype(&std::free)>(value, std::free));
  }

  // One that came with the job; the server isn't asked for it.
  PmixValue fact(pmix_rank_t rank, const char* key) const {
    return fetch(rank, key, info_of(PMIX_OPTIONAL, {PMIX_BOOL, {.flag = true}}));
  }

  os::Loop& loop_;
  int patience_;
  PmixClient pmix_;
  pmix_proc_t self_{};
  FailureRelay relay_;
  bool finalized_ = false;
};

}  // namespace

std::unique_ptr<Launcher> join_pmix(os::Loop& loop, const Environment& environment,
                                    std::chrono::seconds patience) {
  try {
    return std::make_unique<PmixLauncher>(loop, environment, patience);
  } catch (const Error& error) {
    throw RuntimeError(
        Errc::launcher,
        fmt::format("cannot reach the launcher, which speaks PMIx: {}; install "
                    "libpmix or put its folder in LD_LIBRARY_PATH{}",
                    error.what(),
                    environment.contains("SLURM_STEP_ID") ? ", or pass --mpi=pmi2 to srun" : ""));
  }
}

}  // namespace muster::client
