#include "agent/folders.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "os/files.hpp"

namespace muster::agent {
namespace {

std::string writable_or(const char* folder, const std::string& otherwise) {
  const bool usable = folder != nullptr && ::access(folder, W_OK | X_OK) == 0;
  return usable ? std::filesystem::absolute(folder).string() : otherwise;
}

}  // namespace

Folders::Folders(const std::string& pool_token, HostId host) {
  const std::string name = fmt::format("/muster-{}-{}", pool_token, host);
  const std::string temporary = writable_or(std::getenv("TMPDIR"), "/tmp");
  temporary_ = temporary + name;
  shared_memory_ = writable_or("/dev/shm", temporary) + name;
}

Folders::~Folders() {
  os::remove_tree(temporary_);
  os::remove_tree(shared_memory_);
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

void Folders::remove(JobId job) {
  if (!used_) return;
  os::remove_tree(path(In::temporary, job));
  os::remove_tree(path(In::shared_memory, job));
}

}  // namespace muster::agent
