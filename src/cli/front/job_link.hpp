#pragma once

#include <string>

#include "cli/front/head_link.hpp"
#include "wire/tools.hpp"

namespace muster::cli {

constexpr const char* job_help = "The job's id, as muster ps shows it";

// A tool's connection to one running job.
class JobLink {
 public:
  // Takes the job's id, or the pid of the Muster that launched it. Throws UsageError.
  explicit JobLink(std::string label);

  HeadLink& head() { return link_; }
  [[nodiscard]] JobId job() const { return job_; }

  template <class Request>
  typename Request::Reply ask(Request request) {
    request.job = job_;
    return link_.ask("job " + label_, request);
  }

 private:
  std::string label_;
  os::Loop loop_;
  HeadLink link_;
  JobId job_ = 0;
};

}  // namespace muster::cli
