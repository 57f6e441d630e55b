#include "wire/pmix.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "agent/features.hpp"
#include "agent/pmix/door.hpp"
#include "agent/pmix/helpers.hpp"
#include "agent/pmix/variables.hpp"
#include "base/text.hpp"
#include "os/processes.hpp"
#include "os/self.hpp"
#include "pmix/job_name.hpp"
#include "wire/wire_up.hpp"

namespace muster::agent {
namespace {

constexpr std::chrono::seconds hearing_patience{30};

void make_folder(const std::string& path) {
  os::check(::mkdir(path.c_str(), 0700), "cannot make " + path);
}

// Offers PMIx to every job. Until a rank connects, that takes one listening socket.
class PmixService final : public Feature {
 public:
  explicit PmixService(const Context& context)
      : context_(context),
        messenger_(context.messenger),
        helpers_(context, [this](Name helper, const std::string& cause) { lose(helper, cause); }),
        fetches_(messenger_.serve<wire::Fetch>(
            [this](wire::Fetch request, auto asker) { fetch(request.rank, std::move(asker)); })),
        watches_(
            messenger_.serve<wire::AwaitEnd>([this](wire::AwaitEnd request, const auto& asker) {
              const auto job = jobs_.find(request.job);
              job == jobs_.end() ? asker.reply({}) : job->second->watchers.push_back(asker);
            })) {
    // Not at once: the shortest jobs would spend much of their time on it, and need no tool.
    if (context.is_head())
      signs_ = context.loop.after(std::chrono::milliseconds(100), [this] { invite_tools(); });
  }

  std::unique_ptr<JobHooks> join(LocalJob& job) override {
    if (!door_) open_door();
    return std::make_unique<Served>(*this, job);
  }

  void close(const std::function<void()>& closed) override {
    if (dismissing_ == 0) return helpers_.stop(closed);
    closed_ = closed;
    patience_ = context_.loop.after(std::chrono::seconds(1), [this] { finish_closing(); });
  }

 private:
  struct Family {
    std::optional<Name> helper;  // From its first client on.
    IdSet jobs;
    std::map<JobId, IdSet> failed;
  };

  struct Served final : JobHooks {
    Served(PmixService& owner, LocalJob& local_job)
        : service(owner), job(local_job), family(owner.families_[local_job.launch.family]) {
      family.jobs.insert(id());
      service.jobs_[id()] = this;
    }
    Served(const Served&) = delete;
    Served& operator=(const Served&) = delete;
    ~Served() override { service.leave(*this); }

    [[nodiscard]] JobId id() const { return job.launch.job; }

    void before_start(const std::function<void()>& go) override {
      seated = true;
      // Its relatives may name it in a collective before any of its own ranks connects.
      if (family.helper) service.enrol(*this);
      go();
    }
    void prepare_app(std::uint32_t app, const std::string& /*program*/,
                     Environment& environment) override {
      add_pmix_variables(job, app, service.host_name(job), service.door_->uri(),
                         service.context_.folders, environment);
    }
    void prepare_rank(std::size_t local, os::Command& command) override {
      command.environment["PMIX_RANK"] = std::to_string(job.ranks[local]);
    }
    void rank_ended(std::size_t local) override {
      gone.insert(job.ranks[local]);
      wanted.erase(job.ranks[local]);
      if (helper) service.messenger_.send(*helper, wire::RankGone{{id(), job.ranks[local]}});
    }
    void hear_out(std::size_t local, const std::function<void()>& heard) override {
      if (!helper) return heard();
      const std::function<void()> done = lifetime.guard([this, local, heard] {
        if (hearings.erase(local) > 0) heard();
      });
      hearings[local] = service.context_.loop.after(hearing_patience, done);
      const Name rank{id(), job.ranks[local]};
      core::Messenger& messenger = service.messenger_;
      messenger.request(*helper, wire::HearOut{rank}, [&messenger, rank, done](const auto& reply) {
        if (!reply || !reply->finalized) return done();
        messenger.request(messenger.self(), wire::EnterPhase{rank, wire::Phase::finalized},
                          [done](const auto&) { done(); });
      });
    }

    void ranks_failed(const wire::RanksFailed& failed) override {
      // Each of the family's jobs here is told.
      if (family.failed[failed.job].contains(failed.ranks)) return;
      family.failed[failed.job].insert(failed.ranks);
      if (family.helper) service.messenger_.send(*family.helper, failed);
    }

    PmixService& service;
    LocalJob& job;
    Family& family;
    bool seated = false;
    std::optional<Name> helper;  // Once it is enrolled.
    IdSet gone;
    std::multimap<Rank, core::Responder<wire::Fetch>> wanted;  // Until then.
    std::vector<core::Responder<wire::AwaitEnd>> watchers;
    std::map<std::size_t, Handle> hearings;
    Lifetime lifetime;
  };

  void open_door() {
    door_.emplace(context_.loop,
                  Door::Events{[this](Door::Visitor visitor, const pmix::Greeting& greeting) {
                                 greeting.tool ? admit_tool(std::move(visitor))
                                               : admit_rank(std::move(visitor), greeting);
                               },
                               [this](const Door::Visitor& visitor, const std::string& cause) {
                                 blame(visitor, cause);
                               }});
  }

  void invite_tools() {
    try {
      if (!door_) open_door();
      door_->put_up_signs(context_.folders.make(Folders::In::temporary));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no job should fail for this.
    }
  }

  const std::string& host_name(const LocalJob& job) {
    if (host_name_.empty()) host_name_ = job.launch.plan.host_names().at(job.node);
    return host_name_;
  }

  Served* find(const std::string& name) {
    const auto parsed = pmix::JobName::parse(name);
    const auto job = parsed ? jobs_.find(parsed->job) : jobs_.end();
    const bool found = job != jobs_.end() && pmix::JobName::of(job->second->job.launch) == *parsed;
    return found ? job->second : nullptr;
  }

  void admit_rank(Door::Visitor visitor, const pmix::Greeting& greeting) {
    Served* const served = find(greeting.job);
    if (served == nullptr) return;
    const auto local = std::ranges::lower_bound(served->job.ranks, greeting.rank);
    if (local == served->job.ranks.end() || *local != greeting.rank) {
      return blame(visitor, fmt::format("told PMIx that it is rank {}", greeting.rank));
    }
    try {
      if (!served->family.helper) {
        const pid_t rank = served->job.pids[local - served->job.ranks.begin()];
        find_helper(*served, holder_of(visitor.socket, rank));
      }
    } catch (const Error& error) {
      return fail(*served, error.what());
    }
    if (!served->helper) return;
    const Name rank{served->id(), greeting.rank};
    // In this order, or the helper's word that the rank has finalized could come first.
    const auto waiting = std::make_shared<Door::Visitor>(std::move(visitor));
    messenger_.request(messenger_.self(), wire::EnterPhase{rank},
                       lifetime_.guard([this, waiting, rank](const auto&) {
                         const auto job = jobs_.find(rank.job);
                         if (job == jobs_.end()) return;
                         hand_over(job->second->helper.value(), std::move(*waiting), rank);
                       }));
  }

  void admit_tool(Door::Visitor visitor) {
    const pid_t tool = holder_of(visitor.socket, ::getpid());
    try {
      const Name helper = helpers_.hire(
          {0, host_name_.empty() ? os::host_name() : host_name_, tool, pmix_libraries_of(tool)},
          false);
      hand_over(helper, std::move(visitor), std::nullopt);
    } catch (
        const Error&) {  // NOLINT(bugprone-empty-catch): the tool fails to connect; jobs go on.
    }
  }

  void hand_over(Name helper, Door::Visitor visitor, std::optional<Name> rank) {
    helpers_.count_client(helper);
    const auto attached = std::make_shared<link::Descriptors>();
    attached->fds.push_back(std::move(visitor.connection));
    messenger_.request(
        helper, wire::Admit{rank, std::move(visitor.bytes)}, [](const auto&) {}, attached);
  }

  // If it is a rank's, the job fails. Anyone else is just dropped.
  void blame(const Door::Visitor& visitor, const std::string& cause) {
    const pid_t pid = holder_of(visitor.socket, ::getpid());
    Environment variables = os::process_variables(pid, {"PMIX_NAMESPACE", "MUSTER_RANK"});
    const Served* const served = find(variables["PMIX_NAMESPACE"]);
    const auto rank = parse_number<Rank>(variables["MUSTER_RANK"]);
    if (served == nullptr || !rank) return;
    messenger_.send(Name::head(),
                    wire::JobFault{served->id(), {*rank}, pid, status::internal, cause});
  }

  void find_helper(Served& served, pid_t client) {
    const wire::JobSpec& spec = served.job.launch.spec;
    // News of a failure goes to all of a helper's clients, and they all see its process sets.
    const bool shared =
        spec.tolerance == wire::Tolerance::none && spec.psets.empty() && !spec.verbose;
    Family& family = served.family;
    family.helper =
        helpers_.hire({0, host_name_, client, pmix_libraries_of(client), spec.verbose}, shared);
    for (const JobId job : family.jobs) {
      if (jobs_[job]->seated) enrol(*jobs_[job]);
    }
    for (const auto& [job, ranks] : family.failed) {
      messenger_.send(*family.helper, wire::RanksFailed{served.job.launch.family, job, ranks});
    }
  }

  void enrol(Served& served) {
    const Name helper = served.family.helper.value();
    context_.folders.make(Folders::In::shared_memory, served.id());
    const wire::Enrol job{wire::layout_of(served.job.launch), served.job.seating,
                          context_.folders.make(Folders::In::temporary, served.id())};
    // Here, since the job may be over and its folder gone by the time that the helper hears of it.
    make_folder(job.job_folder());
    for (const Rank rank : served.job.ranks) make_folder(job.rank_folder(rank));
    messenger_.send(helper, job);
    served.helper = helper;
    for (const Rank rank : served.gone)
      messenger_.send(helper, wire::RankGone{{served.id(), rank}});
    for (auto& [rank, asker] : std::exchange(served.wanted, {})) fetch({served.id(), rank}, asker);
  }

  // An asker that is dropped gets a failure.
  void fetch(Name rank, core::Responder<wire::Fetch> asker) {
    const auto job = jobs_.find(rank.job);
    if (job == jobs_.end()) return;
    Served& served = *job->second;
    if (served.helper) {
      messenger_.request(*served.helper, wire::Fetch{rank},
                         [asker](const auto& reply) { asker.answer(reply); });
    } else if (!served.gone.contains(rank.rank)) {
      served.wanted.emplace(rank.rank, std::move(asker));
    }
  }

  void leave(Served& served) {
    jobs_.erase(served.id());
    served.family.jobs.erase(served.id());
    const auto helper = served.family.helper;
    const bool last = served.family.jobs.empty();
    if (last) families_.erase(served.job.launch.family);
    if (!helper) return;
    ++dismissing_;
    messenger_.request(*helper, wire::Dismiss{served.id()},
                       lifetime_.guard([this, last, name = *helper](const auto&) {
                         if (last) helpers_.release(name);
                         if (--dismissing_ == 0) finish_closing();
                       }));
  }

  void finish_closing() {
    if (closed_) helpers_.stop(std::exchange(closed_, nullptr));
  }

  void fail(const Served& served, const std::string& cause) {
    messenger_.send(Name::head(),
                    wire::JobFault{served.id(), IdSet::of(served.job.ranks), 0, status::internal,
                                   "lost the PMIx server: " + cause});
  }

  void lose(Name helper, const std::string& cause) {
    for (const auto& [id, served] : jobs_) {
      if (served->family.helper == helper) fail(*served, cause);
    }
  }

  const Context& context_;
  core::Messenger& messenger_;
  std::string host_name_;
  std::optional<Door> door_;
  Helpers helpers_;
  std::map<JobId, Served*> jobs_;
  std::map<JobId, Family> families_;
  std::size_t dismissing_ = 0;
  std::function<void()> closed_;
  Handle signs_;
  Handle patience_;
  Handle fetches_;
  Handle watches_;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Feature> make_pmix(const Context& context) {
  return std::make_unique<PmixService>(context);
}

}  // namespace muster::agent
