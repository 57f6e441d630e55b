#include "pmi/store.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster::pmi {

const std::string* Store::find(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? nullptr : &found->second;
}

void Store::keep(const std::string& key, const std::string& value) {
  const auto [entry, added] = values_.try_emplace(key);
  if (added) bytes_ += sizeof *entry + key.size();
  bytes_ += value.size() - std::min(value.size(), entry->second.size());
  entry->second = value;
  if (std::max(bytes_, journal_.size()) > most_bytes) {
    throw Error(fmt::format("a put past the limit of {} MiB on one host", most_bytes >> 20));
  }
}

void Store::put(const std::string& key, const std::string& value) {
  if (hosts_.size() > 1) journal_ += std::to_string(self_) + '\0' + key + '\0' + value + '\0';
  keep(key, value);
}

Bytes Store::news_for(const IdSet& hosts) const {
  const auto told = [this](const IdSet& audience) {
    const auto found = told_.find(audience);
    return found == told_.end() ? 0 : found->second;
  };
  return journal_.substr(std::max(told(hosts), told(hosts_)));
}

void Store::exchanged(const IdSet& hosts, std::size_t mark, std::string_view news) {
  told_[hosts] = std::max(told_[hosts], mark);
  const std::string self = std::to_string(self_);
  const auto pieces = split(news, '\0');
  for (std::size_t at = 0; at + 3 < pieces.size(); at += 3) {
    // This host's own may have been overwritten since.
    if (pieces[at] != self) values_[std::string(pieces[at + 1])] = pieces[at + 2];
  }
}

}  // namespace muster::pmi
