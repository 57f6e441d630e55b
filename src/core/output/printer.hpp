#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "core/output/dedup.hpp"
#include "core/output/format.hpp"
#include "core/output/outlet.hpp"

namespace muster::core {

// Takes the output of a submitted job and all that it spawns to the console, as the options say.
class Printer {
 public:
  // The rank that wrote something.
  struct Writer {
    Name name;
    std::uint32_t ordinal = 1;  // Of its job, in the family.
    std::uint32_t job_size = 0;
    plan::Node node = 0;
    std::string_view host;
    std::size_t window = 0;  // Its host's credit.
  };
  struct Events {
    std::function<void(const Console::Trouble&)> failed;  // Output is dropped from then on.
    std::function<void()> written;
  };

  Printer(Scheduler& scheduler, std::unique_ptr<Console> console, wire::OutputSpec spec,
          bool joined, Events events);

  void print(const Writer& writer, wire::Stream stream, Bytes bytes, Receipt receipt);
  // Muster's own words, for stderr. Of those with one key, only the first is shown.
  void notice(const std::string& key, std::string text);
  // Shows whatever was being held back.
  void flush();
  // Drops what has not been written, and all that comes later.
  void give_up();

  [[nodiscard]] bool idle() const { return unwritten_ == 0; }
  [[nodiscard]] bool stderr_mid_line() const;

 private:
  Outlet& outlet(const Console::Destination& destination);
  void show(const Console::Destination& destination, const Origin& origin, Piece piece);
  Dedup& dedup(const Writer& writer, wire::Stream stream);
  [[nodiscard]] Console::Destination own_stream(wire::Stream stream) const;
  void write(const Console::Destination& destination, Bytes bytes, Receipt receipt);

  Scheduler& scheduler_;
  std::unique_ptr<Console> console_;
  wire::OutputSpec spec_;
  bool joined_;
  bool needs_time_;
  Events events_;
  std::size_t unwritten_ = 0;
  std::set<std::string> notice_keys_;
  std::map<Console::Destination, Outlet> outlets_;
  std::map<std::pair<JobId, wire::Stream>, Dedup> dedups_;
};

}  // namespace muster::core
