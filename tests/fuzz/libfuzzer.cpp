// libFuzzer's way in. $FUZZ_PARSER names the parser; scripts/fuzz sets it.
#include <cstdint>
#include <cstdlib>

#include "fuzz/parsers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const parser = std::getenv("FUZZ_PARSER");
  muster::fuzz::parse(parser == nullptr ? "" : parser, {reinterpret_cast<const char*>(data), size});
  return 0;
}
