#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/id_set.hpp"
#include "base/ids.hpp"

// PMI-1 carries only words: text with no space, and not empty. These are what goes into them.
namespace muster::client {

// Without padding. Decoding gives nothing for what encoding cannot have made.
std::string to_base64(std::string_view bytes);
std::optional<Bytes> from_base64(std::string_view text);

// Any bytes as a word, with %XX where need be. Plain words stay as they are, so that other programs
// can share names with this one.
std::string escape(std::string_view bytes);
Bytes unescape(std::string_view word);

// The ranks of each host, from "(vector,(first host,hosts,ranks on each),...)".
std::optional<std::vector<IdSet>> read_process_mapping(std::string_view text, Rank size);

}  // namespace muster::client
