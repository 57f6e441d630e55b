#include "pmix/jobs.hpp"

#include "pmix/job_facts.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmix {
namespace {

std::string running_key(const std::string& job) { return "pmix/running/" + job; }

}  // namespace

Job& Jobs::add(const wire::Enrol& job, std::optional<plan::Node> node) {
  register_job(library_, job, node);
  const JobName name = JobName::of(job.launch);
  return jobs_[name.text()] = {name, job.launch};
}

void Jobs::enrol(const wire::Enrol& job) {
  const plan::Node node = job.launch.plan.node_at(messenger_.self().rank).value();
  remove(JobName::of(job.launch).text());  // It may have been a guest.
  Job& added = add(job, node);
  added.here = IdSet::of(job.launch.plan.ranks_on(node));
  here_[job.launch.job] = &added;
  if (added.here.contains(0)) announce(added);
}

void Jobs::announce(const Job& job) {
  const auto publish = [&](const std::string& name) {
    messenger_.request(
        Name::head(),
        wire::Publish{
            job.party(0), {{running_key(name)}}, wire::Range::runtime, wire::Persistence::job},
        [](const auto&) {});
  };
  // Apart, as another job may have the same number.
  publish(job.name.text());
  for (const std::uint32_t number : job.name.open_mpi_numbers()) publish(std::to_string(number));
}

void Jobs::is_running(const wire::Party& asker, const std::string& job,
                      std::function<void(bool)> done) {
  messenger_.request(
      Name::head(), wire::Lookup{asker, {running_key(job)}, wire::Range::runtime},
      [done = std::move(done)](const auto& found) { done(static_cast<bool>(found)); });
}

void Jobs::remove(const std::string& name) {
  guests_.erase(name);
  const auto job = jobs_.extract(name);
  if (!job) return;
  pmix_proc_t proc = Proc{name}.raw();
  for (const Rank rank : job.mapped().here) {
    proc.rank = rank;
    library_.api().PMIx_server_deregister_client(&proc, Completion::run, nullptr);
  }
  library_.api().PMIx_server_deregister_nspace(proc.nspace, Completion::run, nullptr);
}

void Jobs::dismiss(JobId job) {
  const auto dismissed = here_.extract(job);
  if (!dismissed) return;
  const JobName name = dismissed.mapped()->name;
  remove(name.text());
  if (find_relative(name) != nullptr) return;
  failed_.erase(name.family);
  std::vector<std::string> unused;
  for (auto& [guest, families] : guests_) {
    families.erase(name.family);
    if (families.empty()) unused.push_back(guest);
  }
  for (const std::string& guest : unused) remove(guest);
}

Job* Jobs::find(const std::string& name) {
  const auto found = jobs_.find(name);
  return found == jobs_.end() ? nullptr : &found->second;
}

Job* Jobs::find_here(JobId job) {
  const auto found = here_.find(job);
  return found == here_.end() ? nullptr : found->second;
}

Job* Jobs::find_relative(const JobName& name) {
  for (const auto& [id, job] : here_) {
    if (job->name.relative(name.job) == name) return job;
  }
  return nullptr;
}

Job* Jobs::find_tolerant(JobId family) {
  for (const auto& [id, job] : here_) {
    if (job->name.family == family && job->launch.spec.tolerance == wire::Tolerance::ulfm)
      return job;
  }
  return nullptr;
}

void Jobs::resolve(const std::vector<std::string>& names,
                   std::function<void(std::optional<Failure>)> done) {
  // Every round looks at them all, since one may end while another is being asked for.
  for (const std::string& text : names) {
    const auto name = JobName::parse(text);
    if (!name) return done(Failure{Failure::Kind::not_found, "no such job"});
    if (jobs_.contains(text) || find_relative(*name) == nullptr) continue;
    return messenger_.request(
        Name::head(), wire::DescribeJob{name->job},
        [this, names, text, done = std::move(done)](const Result<wire::Launch>& launch) {
          if (!launch || JobName::of(*launch).text() != text) {
            return done(Failure{Failure::Kind::not_found, "no such job"});
          }
          if (!jobs_.contains(text)) {
            add({wire::layout_of(*launch)}, std::nullopt);
            messenger_.request(Name::agent(launch->plan.host_of(0)), wire::AwaitEnd{launch->job},
                               [this, job = launch->job, text](const auto&) {
                                 if (!here_.contains(job)) remove(text);
                               });
          }
          resolve(names, done);
        });
  }
  done(std::nullopt);
}

void Jobs::adopt(wire::Parcel& parcel, const Job& host) {
  if (!parcel.layouts.empty()) forget_ended_guests(host);
  for (wire::Launch& layout : parcel.layouts) {
    const JobName name = JobName::of(layout);
    if (find_relative(name) != nullptr) continue;
    Job* const known = find(name.text());
    Job& guest = known != nullptr ? *known : add({std::move(layout)}, std::nullopt);
    for (auto& [rank, data] : parcel.puts[name.text()]) guest.puts[rank] = std::move(data);
    guests_[name.text()].insert(host.name.family);
  }
}

void Jobs::forget_ended_guests(const Job& host) {
  for (const auto& [guest, families] : guests_) {
    if (!families.contains(host.name.family)) continue;
    is_running(host.party(host.here.front()), guest, [this, name = guest](bool running) {
      if (!running && guests_.contains(name)) remove(name);
    });
  }
}

void Jobs::mark_failed(const wire::RanksFailed& failed) {
  failed_[failed.family][failed.job].insert(failed.ranks);
}

IdSet Jobs::failed(JobId job) const {
  for (const auto& [family, jobs] : failed_) {
    if (const auto found = jobs.find(job); found != jobs.end()) return found->second;
  }
  return {};
}

}  // namespace muster::pmix
