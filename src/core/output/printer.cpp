#include "core/output/printer.hpp"

namespace muster::core {

using wire::Stream;

Printer::Printer(Scheduler& scheduler, std::unique_ptr<Console> console, wire::OutputSpec spec,
                 bool joined, Events events)
    : scheduler_(scheduler),
      console_(std::move(console)),
      spec_(std::move(spec)),
      joined_(joined),
      needs_time_(spec_.json || spec_.label.find("%t") != std::string::npos),
      events_(std::move(events)) {}

void Printer::print(const Writer& writer, Stream stream, Bytes bytes, Receipt receipt) {
  if (!console_) return;
  const std::string rank = std::to_string(writer.name.rank);
  const Origin origin{writer.ordinal, rank, writer.host, writer.node, stream, {}, writer.job_size};
  const bool chosen = !spec_.ranks || spec_.ranks->contains(writer.name.rank);

  const std::string& pattern = stream == Stream::out ? spec_.stdout_file : spec_.stderr_file;
  if (!pattern.empty()) {
    const bool copy = spec_.copy_files && chosen;
    show(
        {.file = expand_pattern(pattern, origin)}, origin,
        {writer.name, stream, copy ? bytes : std::exchange(bytes, {}), {}, receipt, writer.window});
    if (!copy) return;
  }
  if (!chosen) return;
  if (spec_.dedup) {
    dedup(writer, stream).take(writer.name.rank, std::move(bytes), receipt);
  } else {
    show(own_stream(stream), origin,
         {writer.name, stream, std::move(bytes), {}, std::move(receipt), writer.window});
  }
}

void Printer::notice(const std::string& key, std::string text) {
  if (!console_ || text.empty() || (!key.empty() && !notice_keys_.insert(key).second)) return;
  if (text.back() != '\n') text += '\n';
  outlet({joined_ ? Stream::out : Stream::err}).take({Name::head(), Stream::err, std::move(text)});
}

void Printer::flush() {
  for (auto& [key, dedup] : dedups_) dedup.flush();
  for (auto& [destination, outlet] : outlets_) outlet.flush();
}

void Printer::give_up() {
  console_.reset();
  dedups_.clear();
  outlets_.clear();
  unwritten_ = 0;
}

bool Printer::stderr_mid_line() const {
  const auto found = outlets_.find({joined_ ? Stream::out : Stream::err});
  return found != outlets_.end() && found->second.mid_line();
}

Console::Destination Printer::own_stream(Stream stream) const {
  return {joined_ || spec_.merge_stderr || spec_.json ? Stream::out : stream};
}

Outlet& Printer::outlet(const Console::Destination& destination) {
  const auto found = outlets_.find(destination);
  if (found != outlets_.end()) return found->second;
  const auto write_there = [this, destination](Bytes bytes, Receipt receipt) {
    write(destination, std::move(bytes), std::move(receipt));
  };
  return outlets_.try_emplace(destination, scheduler_, write_there).first->second;
}

void Printer::show(const Console::Destination& destination, const Origin& origin, Piece piece) {
  const std::string time = needs_time_ ? console_->timestamp() : "";
  Origin timed = origin;
  timed.time = time;
  const bool merged = spec_.dedup && destination.file.empty();
  if (spec_.json) {
    Bytes objects;
    objects.reserve(piece.bytes.size() * 3);
    append_json(objects, timed, merged, piece.bytes);
    piece.bytes = std::move(objects);
  } else {
    piece.label = expand_pattern(merged && spec_.label.empty() ? "[%r] " : spec_.label, timed);
  }
  outlet(destination).take(std::move(piece));
}

Dedup& Printer::dedup(const Writer& writer, Stream stream) {
  const std::size_t shown =
      spec_.ranks ? (*spec_.ranks & IdSet::span(0, writer.job_size)).size() : writer.job_size;
  const auto show_merged = [this, job = writer.name.job, ordinal = writer.ordinal, stream](
                               const IdSet& ranks, Bytes lines, Receipt receipt) {
    const std::string text = ranks.text();
    show(own_stream(stream), {.job = ordinal, .ranks = text, .host = "*", .stream = stream},
         {{job, 0}, stream, std::move(lines), {}, std::move(receipt)});
  };
  return dedups_.try_emplace({writer.name.job, stream}, scheduler_, shown, show_merged)
      .first->second;
}

void Printer::write(const Console::Destination& destination, Bytes bytes, Receipt receipt) {
  if (bytes.empty() && destination.file.empty()) return;  // A silent rank still gets its file.
  ++unwritten_;
  console_->write(destination, std::move(bytes),
                  [this, receipt = std::move(receipt)](const Console::Trouble* trouble) {
                    --unwritten_;
                    if (trouble != nullptr) {
                      events_.failed(*trouble);
                      give_up();
                    }
                    events_.written();
                  });
}

}  // namespace muster::core
