#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "wire/job.hpp"

namespace muster::core {

// Stands for credit: when the last copy goes, the host that sent the output may send more.
using Receipt = std::shared_ptr<void>;

// Where a job's output ends up: its caller's streams, and files.
class Console {
 public:
  struct Destination {
    wire::Stream stream = wire::Stream::out;
    std::string file;  // If not empty, this in place of the stream.
    auto operator<=>(const Destination&) const = default;
  };
  struct Trouble {
    bool reader_left = false;
    std::string message;
  };
  using Written = std::function<void(const Trouble*)>;

  virtual ~Console() = default;

  // Never blocks. Writes to one destination stay in order. `written` is called later, unless the
  // console goes first.
  virtual void write(const Destination& destination, Bytes bytes, Written written) = 0;
  // Local time, as in "2027-01-02T18:30:05.123".
  virtual std::string timestamp() = 0;
};

}  // namespace muster::core
