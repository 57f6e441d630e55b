#pragma once

#include <deque>
#include <map>
#include <vector>

#include "core/messaging/messenger.hpp"
#include "wire/tree.hpp"

namespace muster::agent {

// Serves pieces of the head's files. An inner agent asks its parent, and keeps the latest pieces
// for a moment: its children want the same ones at much the same time, so each link carries a file
// about once.
class PieceRelay {
 public:
  explicit PieceRelay(core::Messenger& messenger);

 private:
  struct Piece {
    std::optional<wire::ReadPiece::Reply> content;
    std::vector<core::Responder<wire::ReadPiece>> askers;
  };

  void relay(const wire::ReadPiece& request, const core::Responder<wire::ReadPiece>& asker);
  void arrived(const wire::ReadPiece& request, Result<wire::ReadPiece::Reply> result);
  void keep_at_most(std::size_t count);

  core::Messenger& messenger_;
  std::map<wire::ReadPiece, Piece> pieces_;
  std::deque<wire::ReadPiece> kept_;  // Oldest first.
  Handle expiry_;
  Handle handler_;
  Lifetime lifetime_;
};

}  // namespace muster::agent
