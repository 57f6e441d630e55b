#pragma once

#include <vector>

#include "core/head/job.hpp"

namespace muster::core {

// Answers the questions that tools, and other jobs' hosts, ask the head about jobs.
class ToolDesk {
 public:
  explicit ToolDesk(Office& office);

 private:
  template <class Request>
  void serve_for_job(auto handler);
  template <class Question>
  void survey(Job& job, Question question, auto done);

  Office& office_;
  std::vector<Handle> handlers_;
  Lifetime lifetime_;
};

}  // namespace muster::core
