#include "sim/cable.hpp"

#include "wire/tree.hpp"

namespace muster::sim {

CableEnd::CableEnd(Loop& loop, core::Router& router, Quality quality, std::function<void()> closed)
    : loop_(loop), router_(router), quality_(std::move(quality)), closed_(std::move(closed)) {}

CableEnd::~CableEnd() {
  close();
  router_.detach(*this);
}

void CableEnd::close() {
  carry(true, [](CableEnd& end) {
    end.router_.detach(end);
    std::exchange(end.closed_, nullptr)();
  });
  if (peer_ != nullptr) std::exchange(peer_, nullptr)->peer_ = nullptr;
}

void CableEnd::join(CableEnd& one, CableEnd& other) {
  one.peer_ = &other;
  other.peer_ = &one;
}

void CableEnd::send(wire::Frame frame) {
  const bool bulk = wire::is_bulk(frame.tag);
  carry(bulk, [frame = std::move(frame)](CableEnd& end) {
    ++end.received_;
    end.router_.receive(end, frame);  // A copy, so that it counts as the receiver's memory.
  });
}

void CableEnd::carry(bool bulk, std::function<void(CableEnd&)> arrival) {
  if (peer_ == nullptr) return;
  const Duration time =
      std::max(loop_.now() + quality_.delay(), bulk ? last_arrival_ : last_express_arrival_);
  last_arrival_ = std::max(last_arrival_, time);
  if (!bulk) last_express_arrival_ = time;
  peer_->loop_.at(time, peer_->lifetime_.guard([end = peer_, arrival = std::move(arrival)] {
    if (!end->quality_.cut()) arrival(*end);
  }));
}

}  // namespace muster::sim
