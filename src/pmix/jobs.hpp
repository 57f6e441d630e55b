#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/messaging/messenger.hpp"
#include "pmix/job_name.hpp"
#include "pmix/library.hpp"
#include "wire/names.hpp"
#include "wire/pmix.hpp"

namespace muster::pmix {

// A job that libpmix has been told of.
struct Job {
  JobName name;
  wire::Launch launch;
  IdSet here;       // Its ranks that this helper serves. The next three are among them.
  IdSet committed;  //
  IdSet finalized;  //
  IdSet gone;       //
  bool has_waited = false;
  std::multimap<Rank, core::Responder<wire::Fetch>> wanted;  // Until the rank commits.
  std::map<Rank, Bytes> puts;                                // Those that another family brought.

  [[nodiscard]] wire::Party party(Rank rank) const { return wire::party_of(launch, rank); }
};

// The jobs with ranks here, and those elsewhere that they deal with.
class Jobs {
 public:
  Jobs(core::Messenger& messenger, Library& library) : messenger_(messenger), library_(library) {}

  void enrol(const wire::Enrol& job);
  // None of its ranks may be connected. What only it had a use for goes too.
  void dismiss(JobId job);
  Job* find(const std::string& name);
  Job* find_here(JobId job);
  Job* oldest_here() { return here_.empty() ? nullptr : here_.begin()->second; }
  // One of the family's jobs with ranks here.
  Job* find_relative(const JobName& name);
  // The same, if the family's survivors are to be told of failures.
  Job* find_tolerant(JobId family);

  // Gets to know those that are of a family here, or else says why not.
  void resolve(const std::vector<std::string>& names,
               std::function<void(std::optional<Failure>)> done);
  // Keeps what other families brought to a collective, for as long as they and `host` last.
  void adopt(wire::Parcel& parcel, const Job& host);

  void mark_failed(const wire::RanksFailed& failed);
  [[nodiscard]] IdSet failed(JobId job) const;

  // Calls back with whether a job is running, of those that share names with the asker. It is known
  // by its namespace, or by one of Open MPI's numbers for it.
  void is_running(const wire::Party& asker, const std::string& job, std::function<void(bool)> done);

 private:
  Job& add(const wire::Enrol& job, std::optional<plan::Node> node);
  void remove(const std::string& name);
  void announce(const Job& job);
  void forget_ended_guests(const Job& host);

  core::Messenger& messenger_;
  Library& library_;
  std::map<std::string, Job> jobs_;
  std::map<JobId, Job*> here_;
  std::map<JobId, std::map<JobId, IdSet>> failed_;  // By family.
  std::map<std::string, IdSet> guests_;             // With the families that they have met.
};

}  // namespace muster::pmix
