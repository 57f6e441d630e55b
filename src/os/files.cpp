#include "os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "os/fd.hpp"

namespace muster::os {

std::optional<std::string> try_read_file(const std::string& path, std::size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string content;
  std::array<char, 16384> buffer;  // NOLINT(*-member-init): filled by read.
  while (content.size() <= limit) {
    const auto count = TEMP_FAILURE_RETRY(::read(file.get(), buffer.data(), buffer.size()));
    if (count < 0) return std::nullopt;
    if (count == 0) return content;
    content.append(buffer.data(), count);
  }
  errno = EFBIG;
  return std::nullopt;
}

std::string read_file(const std::string& path, std::size_t limit) {
  std::error_code unknown;
  const auto size = std::filesystem::file_size(path, unknown);
  if (!unknown && size > limit) {
    throw UsageError(path + " is over the limit of " + std::to_string(limit >> 20) + " MiB");
  }
  if (auto content = try_read_file(path, limit)) return std::move(*content);
  const std::string cause = error_text(errno);
  throw UsageError("cannot read " + path + ": " + cause);
}

Fd open_for_writing(const std::string& path, int flags) {
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666));
  if (file) return file;
  const std::string cause = error_text(errno);
  throw UsageError("cannot write " + path + ": " + cause);
}

void write_private_file(const std::string& path, std::string_view content) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file || !write_all(file.get(), content)) throw_errno("cannot write " + path);
}

bool is_own_folder(const std::string& path) {
  struct stat info{};
  return ::lstat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode) && info.st_uid == ::geteuid();
}

void make_private_folder(const std::string& path) {
  if (::mkdir(path.c_str(), 0700) == 0) return;
  if (errno != EEXIST) throw_errno("cannot make " + path);
  // Others may have guessed the name.
  if (!is_own_folder(path)) {
    throw Error("cannot make " + path + ": it is someone else's");
  }
}

TemporaryFolder::TemporaryFolder(std::string path) : path_(std::move(path)) {
  check(::mkdir(path_.c_str(), 0700), "cannot make " + path_);
}

TemporaryFolder::~TemporaryFolder() { remove_tree(path_); }

void remove_tree(const std::string& path) noexcept {
  if (::rmdir(path.c_str()) == 0 || errno == ENOENT) return;
  // remove_all gives up if another process, such as the PMIx helper, removes something first.
  std::error_code error;
  for (int attempt = 0; attempt < 8; ++attempt) {
    std::filesystem::remove_all(path, error);
    if (!error) return;
  }
}

}  // namespace muster::os
