#pragma once

#include <string>

#include "base/ids.hpp"

namespace muster::agent {

// Where an agent and its jobs keep files on one host: one private folder in $TMPDIR and one in
// /dev/shm. They are made only when needed. Their names follow from the pool and the host alone,
// so that the agent's guard can have a Folders too: destroying either one removes everything.
class Folders {
 public:
  enum class In : bool { temporary, shared_memory };

  struct Home {
    std::string pool_token;
    HostId host = 0;
    std::string chosen;  // In place of $TMPDIR.
  };

  explicit Folders(const Home& home);
  Folders(const Folders&) = delete;
  Folders& operator=(const Folders&) = delete;
  ~Folders();

  // For what all jobs share. These only name the folder.
  [[nodiscard]] const std::string& path(In in) const;
  [[nodiscard]] std::string path(In in, JobId job) const;
  // These make it as well, if need be, or throw Error.
  const std::string& make(In in);
  std::string make(In in, JobId job);
  // Files elsewhere that match this shell pattern go when the job's folders do. Throws Error.
  void remove_with(JobId job, const std::string& pattern);
  void remove(JobId job) const;
  // For the head, once the pool is over. An agent that ran on this machine, as with the fork
  // starter, may have been killed along with its guard.
  void remove_other_agents() const;

 private:
  std::string temporary_;
  std::string shared_memory_;
  bool used_ = false;
};

}  // namespace muster::agent
