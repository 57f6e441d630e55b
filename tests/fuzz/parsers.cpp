#include "fuzz/parsers.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <map>

#include "base/error.hpp"

namespace muster::fuzz {

bool parse(std::string_view parser, std::string_view input) {
  static const std::map<std::string_view, void (*)(std::string_view)> parsers{
      {"pmi1", pmi1},           {"pmi2", pmi2},
      {"frames", frames},       {"messages", messages},
      {"words", words},         {"contact", contact},
      {"host_list", host_list}, {"rank_set", rank_set},
      {"hostfile", hostfile},   {"rankfile", rankfile},
      {"options", options},     {"batch_file", batch_file},
      {"batch_log", batch_log}, {"program_file", program_file},
      {"mca_file", mca_file},
  };
  require(parsers.contains(parser), "there is a parser of that name");
  try {
    parsers.at(parser)(input);
    return true;
  } catch (const Error& error) {
    require(*error.what() != '\0', "a refusal says why");
    return false;
  }
}

void require(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "fuzz: it is not so that {}\n", what);
  std::abort();
}

}  // namespace muster::fuzz
