#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/limits.hpp"
#include "os/fd.hpp"

namespace muster::os {

// A file that the user named. Throws UsageError if it can't be read or is past the limit.
std::string read_file(const std::string& path, std::size_t limit = limits::input_file);
// The same for writing, with O_APPEND or O_TRUNC in `flags`. It is made if need be.
Fd open_for_writing(const std::string& path, int flags);
// A file that may well be missing, such as one in /proc.
std::optional<std::string> try_read_file(const std::string& path,
                                         std::size_t limit = limits::input_file);
// Replaces the file's content. A new file is for its owner alone.
void write_private_file(const std::string& path, std::string_view content);
// Makes a folder for its owner alone, unless the user has it already. Throws Error.
void make_private_folder(const std::string& path);
// This user's, and no link.
bool is_own_folder(const std::string& path);

// A new folder for its owner alone, removed with all that is in it.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(std::string path);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

void remove_tree(const std::string& path) noexcept;

}  // namespace muster::os
