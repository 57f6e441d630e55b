// What people write.
#include "base/error.hpp"
#include "base/id_set.hpp"
#include "base/text_file.hpp"
#include "cli/batch/batch_log.hpp"
#include "fuzz/parsers.hpp"
#include "link/contact.hpp"
#include "plan/host_files.hpp"
#include "plan/host_list.hpp"

namespace muster::fuzz {

void host_list(std::string_view input) {
  const std::vector<std::string> names = plan::expand_hosts(input);
  constexpr std::size_t quick = 2000;
  if (names.empty() || names.size() > quick) return;
  const std::string list = plan::compress_hosts({names.begin(), names.end()});
  require(plan::expand_hosts(list) == names, "a compressed list expands to the same names");
}

void hostfile(std::string_view input) {
  for (const auto& host : plan::merge_hosts(plan::read_hostfile(input, "file", std::nullopt))) {
    // A remote shell would take these for an option, or a shell for more than a word.
    for (const std::string& word : {host.name, host.user}) {
      require(!word.starts_with('-') && word.find_first_of(" \t\r\n'\"`$;&|<>") == word.npos,
              "a host's name and user are plain words");
    }
    require(!host.name.empty(), "a host has a name");
  }
}

void rankfile(std::string_view input) {
  for (const plan::Pin& pin : plan::read_rankfile(input, "file")) {
    require(!pin.host.empty(), "each rank has a host");
  }
}

void rank_set(std::string_view input) {
  const auto set = IdSet::parse(input);
  if (!set) throw UsageError("not a set");
  require(set->empty() || IdSet::parse(set->text()) == set, "a set reads back as itself");
}

void words(std::string_view input) {
  for_each_line(input, "file", [](std::string_view line, std::size_t /*number*/) {
    const std::vector<std::string> split = split_words(line);
    require(split_words(quote_words(split)) == split, "quoted words split into the same words");
  });
}

void batch_log(std::string_view input) {
  const cli::BatchHistory history = cli::parse_batch_log(input, "log");
  require(history.whole_bytes <= input.size(), "the whole records are within the log");
  const auto mended = cli::parse_batch_log(input.substr(0, history.whole_bytes), "log");
  require(mended.succeeded == history.succeeded, "a torn record counts for nothing");
}

void contact(std::string_view input) {
  const link::Contact parsed = link::Contact::parse(input);
  require(link::Contact::parse(parsed.uri()) == parsed, "a URI reads back as itself");
}

}  // namespace muster::fuzz
