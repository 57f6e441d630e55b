#pragma once

#include <string>
#include <string_view>

#include "wire/job.hpp"

// How lines of output are dressed.
namespace muster::core {

// Where some output came from, in the words that patterns use.
struct Origin {
  std::uint32_t job = 1;  // Its place in its family.
  std::string_view ranks;
  std::string_view host;
  plan::Node node = 0;
  wire::Stream stream = wire::Stream::out;
  std::string_view time;
  std::uint32_t job_size = 0;
};

// See wire::OutputSpec.
std::string expand_pattern(std::string_view pattern, const Origin& origin);

// Appends the text with the label before each line. `continued`: the first already has one.
void append_labelled(Bytes& out, std::string_view label, std::string_view text, bool continued);
// Appends an object for each line. Bytes that are not UTF-8 become U+FFFD.
void append_json(Bytes& out, const Origin& origin, bool rank_set, std::string_view text);

// "rank 3", or "ranks 0-2,5".
std::string name_ranks(const IdSet& ranks);

}  // namespace muster::core
