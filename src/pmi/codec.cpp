#include "pmi/codec.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster::pmi {
namespace {

constexpr std::size_t length_digits = 6;

Message::Field field_of(std::string_view text) {
  const auto equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) {
    throw Error("a field that is not key=value: " + excerpt(text));
  }
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

// Takes the command from the first field.
Message message_of(std::vector<Message::Field> fields) {
  Message message{std::move(fields.front().second), std::move(fields)};
  message.fields.erase(message.fields.begin());
  return message;
}

// Clients don't quote, so a word that is no field continues the value before it. That is how an
// abort's message and a service name with spaces arrive.
Message parse_line(std::string_view line) {
  if (!line.starts_with("cmd=")) throw Error("a line without cmd=: " + excerpt(line));
  std::vector<Message::Field> fields;
  for (const std::string_view word : split(trim(line), ' ')) {
    const auto equals = word.find('=');
    const bool in_text = !fields.empty() && fields.back().first == "message";
    if (equals != 0 && equals != std::string_view::npos && !in_text) {
      fields.push_back(field_of(word));
    } else if (fields.size() == 1 && !word.empty()) {
      throw Error("a field that is not key=value: " + excerpt(word));
    } else if (!word.empty() || in_text) {
      fields.back().second.append(" ").append(word);
    }
  }
  return message_of(std::move(fields));
}

Message parse_block(std::string_view block) {
  std::vector<Message::Field> fields;
  for (const std::string_view line : split(block, '\n')) {
    if (!line.empty()) fields.push_back(field_of(line));
  }
  return message_of(std::move(fields));
}

// Slurm's client doubles a semicolon in a value; MPICH's leaves it, so a piece that is no field
// continues the value before it.
Message parse_frame(std::string_view body) {
  if (!body.starts_with("cmd=") || !body.ends_with(';')) {
    throw Error("a frame that is not cmd=...;: " + excerpt(body));
  }
  std::vector<Message::Field> fields;
  std::string piece;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (body[at] != ';') {
      piece += body[at];
    } else if (body.substr(at).starts_with(";;")) {
      piece += body[at++];
    } else if (fields.size() > 1 && piece.find('=') == std::string::npos) {
      fields.back().second += ';' + std::exchange(piece, {});
    } else {
      fields.push_back(field_of(std::exchange(piece, {})));
    }
  }
  if (!piece.empty()) throw Error("a frame that ends within a value: " + excerpt(body));
  return message_of(std::move(fields));
}

Bytes encode_line(const Message& message) {
  Bytes line = "cmd=" + message.command;
  for (const auto& [key, value] : message.fields) {
    line.append(" ").append(key).append("=").append(value);
  }
  return line + '\n';
}

Bytes encode_frame(const Message& message) {
  Bytes body = "cmd=" + message.command + ';';
  for (const auto& [key, value] : message.fields) {
    body.append(key).append("=");
    for (const char letter : value) body.append(letter == ';' ? 2 : 1, letter);
    body += ';';
  }
  return fmt::format("{:<{}}{}", body.size(), length_digits, body);
}

}  // namespace

const std::string* Message::find(std::string_view key) const {
  const auto found = std::ranges::find(fields, key, &Field::first);
  return found == fields.end() ? nullptr : &found->second;
}

const std::string& Message::text(std::string_view key) const {
  const std::string* const value = find(key);
  if (value == nullptr) throw Error(fmt::format("{} without {}", excerpt(command), key));
  return *value;
}

std::int64_t Message::number(std::string_view key) const {
  const auto value = parse_number<std::int64_t>(text(key));
  if (!value) {
    throw Error(
        fmt::format("{} whose {} is no number: {}", excerpt(command), key, excerpt(text(key))));
  }
  return *value;
}

bool can_carry(Version version, std::string_view value) {
  // Not find_first_of, which takes a byte at a time.
  const auto has = [&](char letter) { return value.find(letter) != std::string_view::npos; };
  if (value.size() > longest_value || has('\0')) return false;
  return version == Version::two || (!value.empty() && !has(' ') && !has('\n'));
}

Bytes encode(Version version, const Message& message) {
  return version == Version::one ? encode_line(message) : encode_frame(message);
}

void Decoder::feed(std::string_view bytes) {
  buffer_.erase(0, std::exchange(begin_, 0));
  buffer_.append(bytes);
}

std::optional<Message> Decoder::next() {
  // A rank may run one program after another, and each starts afresh.
  if (std::string_view(buffer_).substr(begin_).starts_with("cmd=init ")) version_ = Version::one;
  return version_ == Version::one ? next_line() : next_frame();
}

std::optional<Message> Decoder::next_line() {
  while (pending() > 0 && buffer_[begin_] == '\n') ++begin_;
  const std::string_view rest = std::string_view(buffer_).substr(begin_);
  if (rest.size() > 4 && !rest.starts_with("cmd=") && !rest.starts_with("mcmd=")) {
    throw Error("a line without cmd=: " + excerpt(rest.substr(0, rest.find('\n'))));
  }
  if (rest.starts_with("mcmd=")) {
    if (const auto block = take_until("\nendcmd\n")) return parse_block(*block);
  } else if (const auto line = take_until("\n")) {
    return parse_line(*line);
  }
  return std::nullopt;
}

std::optional<std::string_view> Decoder::take_until(std::string_view terminator) {
  const std::string_view rest = std::string_view(buffer_).substr(begin_);
  const auto end = rest.find(terminator, searched_ - std::min(searched_, terminator.size()));
  if (std::min(end, rest.size()) > longest_line) {
    throw Error(fmt::format("a message of more than {} bytes: {}", longest_line, excerpt(rest)));
  }
  if (end == std::string_view::npos) {
    searched_ = rest.size();
    return std::nullopt;
  }
  searched_ = 0;
  begin_ += end + terminator.size();
  return rest.substr(0, end);
}

std::optional<Message> Decoder::next_frame() {
  const std::string_view rest = std::string_view(buffer_).substr(begin_);
  if (rest.size() < length_digits || std::string_view("cmd=init ").starts_with(rest)) {
    return std::nullopt;
  }
  const auto length = parse_number<std::size_t>(trim(rest.substr(0, length_digits)));
  if (!length) throw Error("a frame that does not start with its length: " + excerpt(rest));
  if (*length > longest_frame) {
    throw Error(fmt::format("a frame of {} bytes, where the limit is {}", *length, longest_frame));
  }
  if (rest.size() < length_digits + *length) return std::nullopt;
  begin_ += length_digits + *length;
  return parse_frame(rest.substr(length_digits, *length));
}

std::string excerpt(std::string_view bytes) {
  constexpr std::size_t shown = 60;
  std::string text(bytes.substr(0, shown));
  std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return '"' + text + (bytes.size() > shown ? "...\"" : "\"");
}

}  // namespace muster::pmi
