#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "base/scheduler.hpp"
#include "core/output/console.hpp"

namespace muster::core {

// Some output, on its way out.
struct Piece {
  Name writer;
  wire::Stream stream = wire::Stream::out;
  Bytes bytes;  // None: the writer's stream has ended.
  std::string label;
  Receipt receipt;
  std::size_t window = SIZE_MAX;  // Its host's credit, which waiting must not use up.
};

// A place that many ranks write to. While one has a line half shown, the others wait their turn,
// though not for long: it may be a prompt, or a progress bar that never ends its line.
class Outlet {
 public:
  using Write = std::function<void(Bytes, Receipt)>;

  Outlet(Scheduler& scheduler, Write write) : scheduler_(scheduler), write_(std::move(write)) {}

  void take(Piece piece);
  void flush();  // Nothing waits any longer.
  [[nodiscard]] bool mid_line() const { return mid_line_; }

 private:
  using Source = std::pair<Name, wire::Stream>;

  [[nodiscard]] bool may_show(const Piece& piece) const;
  void show(Piece piece);
  void show_waiting();

  Scheduler& scheduler_;
  Write write_;
  std::optional<Source> speaker_;  // Whose line is half shown.
  bool labelled_ = false;          // That line has a label.
  bool mid_line_ = false;
  std::deque<Piece> waiting_;
  std::size_t waiting_bytes_ = 0;
  Handle patience_;
};

}  // namespace muster::core
