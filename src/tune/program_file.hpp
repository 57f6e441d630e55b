#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "os/fd.hpp"

namespace muster::tune {

// What a program or a library asks of the dynamic loader.
struct Linkage {
  std::vector<std::string> needed;
  std::string rpath;
  std::string runpath;

  [[nodiscard]] bool needs(std::string_view prefix) const;
};

// A file that may be a program. One that is missing, damaged or not a regular file is just empty.
class ProgramFile {
 public:
  explicit ProgramFile(const std::string& path);

  [[nodiscard]] bool is_binary() const;
  [[nodiscard]] bool has_shebang() const { return start_.starts_with("#!"); }
  [[nodiscard]] Linkage linkage() const;
  [[nodiscard]] std::string read(std::uint64_t offset, std::size_t size) const;

 private:
  template <class Record>
  [[nodiscard]] std::vector<Record> records(std::uint64_t offset, std::size_t count) const;

  os::Fd file_;
  std::string start_;
};

}  // namespace muster::tune
