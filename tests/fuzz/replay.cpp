// replay CORPUS: gives each parser the files of its folder, whole and cut short at every length.
// It must refuse the files named bad*, and accept the others.
#include <fmt/core.h>

#include <filesystem>
#include <string>

#include "fuzz/parsers.hpp"
#include "os/files.hpp"

int main(int argc, char** argv) {
  using muster::fuzz::parse;
  using muster::fuzz::require;
  require(argc == 2, "a corpus is named");
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(argv[1])) {
    if (!entry.is_regular_file()) continue;
    fmt::print(stderr, "{}\n", entry.path().string());
    const std::string parser = entry.path().parent_path().filename();
    const std::string input = muster::os::read_file(entry.path());
    const bool bad = entry.path().filename().string().starts_with("bad");
    require(parse(parser, input) != bad, bad ? "it is refused" : "it is accepted");
    for (std::size_t size = 0; size < input.size(); ++size) parse(parser, input.substr(0, size));
    ++count;
  }
  require(count > 0, "the corpus has files");
}
