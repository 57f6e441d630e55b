#pragma once

#include <functional>
#include <memory>

#include "base/lifetime.hpp"
#include "core/messaging/router.hpp"
#include "sim/clock.hpp"

namespace muster::sim {

// One end of a link. As in a real channel, frames stay in order, but others may overtake bulk.
class CableEnd final : public core::Link {
 public:
  struct Quality {
    std::function<Duration()> delay;
    std::function<bool()> cut;  // From then on nothing arrives, not even the end.
  };

  // `closed` may destroy this.
  CableEnd(Loop& loop, core::Router& router, Quality quality, std::function<void()> closed);
  CableEnd(const CableEnd&) = delete;
  CableEnd& operator=(const CableEnd&) = delete;
  ~CableEnd() override;

  static void join(CableEnd& one, CableEnd& other);
  // Nothing more goes out, and the peer is told.
  void close();
  void send(wire::Frame frame) override;
  [[nodiscard]] std::uint64_t frames_received() const { return received_; }

 private:
  void carry(bool bulk, std::function<void(CableEnd&)> arrival);

  Loop& loop_;
  core::Router& router_;
  Quality quality_;
  std::function<void()> closed_;
  CableEnd* peer_ = nullptr;
  Duration last_arrival_{};
  Duration last_express_arrival_{};
  std::uint64_t received_ = 0;
  Lifetime lifetime_;
};

}  // namespace muster::sim
