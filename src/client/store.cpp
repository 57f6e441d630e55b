#include "client/store.hpp"

#include <fmt/core.h>

namespace muster::client {
namespace {

// Each piece of a blob starts with one of these.
constexpr char more_pieces = '+';
constexpr char last_piece = '.';

std::string numbered(std::string_view stem, std::uint64_t number) {
  return fmt::format("{}-{}", stem, number);
}

}  // namespace

void Store::swap_cards(const Card& ours) {
  cards_[launcher_.identity().rank] = ours;
  put_blob("card", wire::encode(ours));
  launcher_.fence();
}

const Card& Store::card(Rank rank) {
  if (!cards_.contains(rank)) cards_.emplace(rank, wire::decode<Card>(get_blob(rank, "card")));
  return cards_[rank];
}

void Store::put(const std::string& key, Bytes value) {
  constexpr std::size_t longest_in_index = 256;
  if (value.size() <= longest_in_index) {
    news_.entries[key] = {.value = value};
  } else {
    put_blob(numbered("blob", ++blobs_), value);
    news_.entries[key] = {.blob = blobs_};
  }
  own_[key] = std::move(value);
}

void Store::commit() {
  put_blob(numbered("index", commits_), wire::encode(news_));
  launcher_.fence();
  news_ = {};
  ++commits_;
}

std::optional<Bytes> Store::get(Rank rank, const std::string& key) {
  if (rank == launcher_.identity().rank) {
    const auto found = own_.find(key);
    return found == own_.end() ? std::nullopt : std::optional(found->second);
  }
  Known& known = known_[rank];
  for (; known.commits < commits_; ++known.commits) {
    auto newer = wire::decode<Index>(get_blob(rank, numbered("index", known.commits)));
    for (auto& [name, entry] : newer.entries) known.index.entries[name] = std::move(entry);
  }
  const auto found = known.index.entries.find(key);
  if (found == known.index.entries.end()) return std::nullopt;
  const Index::Entry& entry = found->second;
  return entry.blob == 0 ? entry.value : get_blob(rank, numbered("blob", entry.blob));
}

void Store::put_blob(const std::string& name, std::string_view bytes) {
  const std::size_t room = launcher_.longest_value() - 1;
  std::uint64_t number = 0;
  for (; bytes.size() > room; bytes.remove_prefix(room)) {
    launcher_.put(numbered(name, number++), Bytes(1, more_pieces).append(bytes, 0, room));
  }
  launcher_.put(numbered(name, number), Bytes(1, last_piece).append(bytes));
}

Bytes Store::get_blob(Rank rank, const std::string& name) {
  Bytes bytes;
  for (std::uint64_t number = 0;; ++number) {
    const Bytes piece = launcher_.get(rank, numbered(name, number));
    if (!piece.starts_with(more_pieces) && !piece.starts_with(last_piece)) {
      throw RuntimeError(Errc::launcher,
                         fmt::format("the launcher has damaged what rank {} put", rank));
    }
    bytes.append(piece, 1);
    if (piece.starts_with(last_piece)) return bytes;
  }
}

}  // namespace muster::client
