#include "agent/folders.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"
#include "os/fd.hpp"
#include "os/files.hpp"

namespace muster::agent {
namespace {

std::string writable_or(const char* folder, const std::string& otherwise) {
  const bool usable = folder != nullptr && ::access(folder, W_OK | X_OK) == 0;
  return usable ? std::filesystem::absolute(folder).string() : otherwise;
}

void make_private_folder(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) == 0) return;
  if (errno != EEXIST) os::throw_errno("cannot make " + path);
  // Others can guess the name from its twin in the other folder.
  struct stat info{};
  if (::lstat(path.c_str(), &info) < 0 || !S_ISDIR(info.st_mode) || info.st_uid != ::geteuid()) {
    throw Error("cannot make " + path + ": it is someone else's");
  }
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
  make_private_folder(path(in));
  return path(in);
}

std::string Folders::make(In in, JobId job) {
  make(in);
  make_private_folder(path(in, job));
  return path(in, job);
}

void Folders::remove(JobId job) {
  if (!used_) return;
  os::remove_tree(path(In::temporary, job));
  os::remove_tree(path(In::shared_memory, job));
}

}  // namespace muster::agent
