#include "cli/front/job_link.hpp"

#include <algorithm>

#include "agent/head/service.hpp"
#include "os/local_socket.hpp"

namespace muster::cli {
namespace {

UsageError no_such_job(const std::string& label) {
  return UsageError("you have no job " + label + " on this host; muster ps lists them");
}

os::Fd connect_to_job(const std::string& label) {
  os::Fd socket = os::connect_local(agent::pool_sockets + label.substr(0, label.find('.')));
  if (!socket) throw no_such_job(label);
  return socket;
}

}  // namespace

JobLink::JobLink(std::string label)
    : label_(std::move(label)), link_(loop_, connect_to_job(label_)) {
  const auto jobs = link_.ask("job " + label_, wire::ListJobs{}).jobs;
  const auto found = std::ranges::find_if(jobs, [this](const wire::JobSummary& job) {
    return job.label == label_ || job.label == label_ + ".1";
  });
  if (found == jobs.end()) throw no_such_job(label_);
  job_ = found->job;
}

}  // namespace muster::cli
