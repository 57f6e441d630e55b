#include "base/json.hpp"

#include <nlohmann/json.hpp>

namespace muster {

void append_json_string(std::string& out, std::string_view text) {
  // Nearly every line of a job's output needs no escape, and the library takes a byte at a time.
  // No early exit, so that the compiler checks many at once.
  unsigned char special = 0;
  for (const char byte : text) {
    special |= static_cast<unsigned char>(static_cast<signed char>(byte) < ' ') |
               static_cast<unsigned char>(byte == '"') | static_cast<unsigned char>(byte == '\\');
  }
  if (special == 0) {
    out.append(1, '"').append(text).push_back('"');
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

}  // namespace muster
