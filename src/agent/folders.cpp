#include "agent/folders.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"

namespace muster::agent {
namespace {

// A job's list of patterns is a file, so that the guard can read it too.
constexpr const char* outside_list = "/outside";

void remove_listed(const std::string& list) {
  const std::string patterns = os::try_read_file(list).value_or("");
  for (const std::string_view pattern : split(patterns, '\n')) {
    for (const std::string& path : os::matching("", pattern)) ::unlink(path.c_str());
  }
}

void remove_agent_folder(const std::string& folder) {
  // Anyone can make a folder of such a name, and a list in it.
  if (!os::is_own_folder(folder)) return;
  for (const std::string& list : os::matching(folder, std::string("/*") + outside_list)) {
    remove_listed(list);
  }
  os::remove_tree(folder);
}

}  // namespace

Folders::Folders(const Home& home) {
  const std::string name = fmt::format("/muster-{}-{}", home.pool_token, home.host);
  const char* const usual = std::getenv("TMPDIR");
  const std::string temporary =
      home.chosen.empty() ? os::writable_or(usual == nullptr ? "" : usual, "/tmp") : home.chosen;
  temporary_ = temporary + name;
  shared_memory_ = os::writable_or("/dev/shm", temporary) + name;
}

Folders::~Folders() {
  remove_agent_folder(shared_memory_);
  remove_agent_folder(temporary_);
}

const std::string& Folders::path(In in) const {
  return in == In::temporary ? temporary_ : shared_memory_;
}

std::string Folders::path(In in, JobId job) const { return fmt::format("{}/{}", path(in), job); }

const std::string& Folders::make(In in) {
  used_ = true;
  os::make_private_folder(path(in));
  return path(in);
}

std::string Folders::make(In in, JobId job) {
  make(in);
  os::make_private_folder(path(in, job));
  return path(in, job);
}

void Folders::remove_with(JobId job, const std::string& pattern) {
  const std::string list = make(In::shared_memory, job) + outside_list;
  os::write_private_file(list, os::try_read_file(list).value_or("") + pattern + '\n');
}

void Folders::remove_other_agents() const {
  for (const std::string& own : {temporary_, shared_memory_}) {
    const std::string prefix = own.substr(0, own.rfind('-') + 1);
    for (const std::string& folder : os::matching(prefix, "*")) remove_agent_folder(folder);
  }
}

void Folders::remove(JobId job) const {
  if (!used_) return;
  if (os::is_own_folder(shared_memory_)) {
    remove_listed(path(In::shared_memory, job) + outside_list);
    os::remove_tree(path(In::shared_memory, job));
  }
  if (os::is_own_folder(temporary_)) os::remove_tree(path(In::temporary, job));
}

}  // namespace muster::agent
