#pragma once

#include <map>
#include <memory>

#include "agent/pmix/helper_process.hpp"

namespace muster::agent {

// An agent's helpers. Families that load the same libpmix share one, so that the jobs of a pool
// don't each wait for it to start.
class Helpers {
 public:
  using Lost = std::function<void(Name helper, const std::string& cause)>;

  Helpers(const Context& context, Lost lost);

  // One that suits the client, until it is released. Throws Error.
  Name hire(HelperProcess::Order order, bool shared);
  void release(Name helper);
  void count_client(Name helper);
  // Ends them all, which spares the agent a search of /proc for children as it exits.
  void stop(const std::function<void()>& stopped);

 private:
  struct Entry {
    std::unique_ptr<HelperProcess> process;
    std::vector<std::string> libraries;
    bool open = false;  // To more families.
    std::size_t users = 0;
    std::size_t clients = 0;
    std::string last_words = "it died";
  };

  const Context& context_;
  Lost lost_;
  std::map<Name, Entry> helpers_;
  std::uint32_t last_number_ = 0;
  Handle failures_;
};

}  // namespace muster::agent
