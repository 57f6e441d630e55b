#pragma once

#include "cli/front/head_link.hpp"

namespace muster::cli {

// Reads stdin for a job whose ranks can't be given it themselves, as far as the head asks for it.
class StdinReader {
 public:
  StdinReader(HeadLink& link, std::uint64_t ticket);

 private:
  void watch();
  void read();

  HeadLink& link_;
  std::uint64_t ticket_;
  std::uint64_t wanted_ = 0;
  bool ended_ = false;
  Handle wishes_;
  Handle next_;
};

}  // namespace muster::cli
