#pragma once

#include <map>
#include <string_view>

#include "core/messaging/messenger.hpp"
#include "wire/job.hpp"

namespace muster::core {

// Sends one host's output for one job to the head, in whole lines and within its credit.
class LineGatherer {
 public:
  LineGatherer(Messenger& messenger, const wire::Launch& launch);

  void take(Rank rank, wire::Stream stream, std::string_view bytes);
  void end(Rank rank, wire::Stream stream);
  void add_credit(std::uint64_t bytes);
  // With none, stop reading from the ranks.
  [[nodiscard]] bool has_credit() const { return credit_ > 0; }

 private:
  using Source = std::pair<Rank, wire::Stream>;

  // A line that has begun.
  struct Unfinished {
    Bytes bytes;  // Not yet sent.
    bool cut_by_buffer = false;
    bool redrawn = false;
    Handle overdue;
  };

  void send(Source source, Bytes bytes);
  void send_unfinished(Source source, Unfinished& line);
  void watch(Source source, Unfinished& line);

  Messenger& messenger_;
  JobId job_;
  bool alone_;
  bool shows_unfinished_;
  bool labels_would_repeat_;  // If another rank cut in on a line that is half shown.
  bool announces_ends_;
  std::int64_t credit_;
  std::map<Source, Unfinished> unfinished_;
};

}  // namespace muster::core
