#include "core/output/format.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/json.hpp"

namespace muster::core {
namespace {

std::string_view stream_name(wire::Stream stream) {
  return stream == wire::Stream::out ? "stdout" : "stderr";
}

// Takes the first line, with its newline, off the text.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

}  // namespace

std::string expand_pattern(std::string_view pattern, const Origin& origin) {
  std::string out;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%' || at + 1 == pattern.size()) {
      out += pattern[at];
      continue;
    }
    switch (pattern[++at]) {
      case 'r':
        out += origin.ranks;
        break;
      case 'R':
        out += fmt::format("{:0>{}}", origin.ranks, std::to_string(origin.job_size).size());
        break;
      case 'j':
        out += std::to_string(origin.job);
        break;
      case 'g':
        out += std::to_string(origin.job - 1);
        break;
      case 'h':
        out += origin.host;
        break;
      case 'n':
      case 'p':
        out += std::to_string(origin.node);
        break;
      case 's':
        out += stream_name(origin.stream);
        break;
      case 't':
        out += origin.time;
        break;
      case '%':
        out += '%';
        break;
      default:
        out += pattern.substr(at - 1, 2);
    }
  }
  return out;
}

void append_labelled(Bytes& out, std::string_view label, std::string_view text, bool continued) {
  if (continued && !text.empty()) out += take_line(text);
  while (!text.empty()) out.append(label).append(take_line(text));
}

void append_json(Bytes& out, const Origin& origin, bool rank_set, std::string_view text) {
  const std::string start =
      fmt::format(R"({{"job":{},{},"host":{},"stream":"{}","time":"{}","text":)", origin.job,
                  rank_set ? fmt::format(R"("ranks":"{}")", origin.ranks)
                           : fmt::format(R"("rank":{})", origin.ranks),
                  json_string(origin.host), stream_name(origin.stream), origin.time);
  while (!text.empty()) {
    std::string_view line = take_line(text);
    const bool whole = line.ends_with('\n');
    if (whole) line.remove_suffix(1);
    out += start;
    append_json_string(out, line);
    out += whole ? std::string_view("}\n") : std::string_view(",\"unfinished\":true}\n");
  }
}

std::string name_ranks(const IdSet& ranks) {
  constexpr std::size_t longest = 200;
  std::string text = ranks.text();
  if (text.size() > longest) {
    text =
        fmt::format("{},... ({} in all)", text.substr(0, text.rfind(',', longest)), ranks.size());
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + text;
}

}  // namespace muster::core
