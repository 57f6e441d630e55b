#include "core/messaging/mailbox.hpp"

#include <algorithm>

namespace muster::core {
namespace {

std::size_t weight(const wire::Frame& frame) { return sizeof frame + frame.payload.size(); }

}  // namespace

class Mailbox::Receive final : public Activity {
 public:
  Receive(Mailbox& mailbox, wire::Tag tag, std::optional<Name> from, Repeat repeat, Handler handler)
      : mailbox_(mailbox),
        listed_(mailbox.lifetime_.watch()),
        tag_(tag),
        from_(from),
        repeat_(repeat),
        handler_(std::make_shared<Handler>(std::move(handler))),
        place_(mailbox.receives_[tag].insert(mailbox.receives_[tag].end(), this)) {}
  ~Receive() override { withdraw(); }

  [[nodiscard]] bool wants(Name sender) const { return !from_ || *from_ == sender; }

  void take(wire::Frame frame) {
    const auto handler = handler_;  // It may destroy this receive.
    if (repeat_ == Repeat::once) withdraw();
    (*handler)(std::move(frame));
  }

 private:
  void withdraw() {
    if (listed_.expired()) return;
    listed_.reset();
    const auto list = mailbox_.receives_.find(tag_);
    list->second.erase(place_);
    if (list->second.empty()) mailbox_.receives_.erase(list);
  }

  Mailbox& mailbox_;
  std::weak_ptr<void> listed_;
  wire::Tag tag_;
  std::optional<Name> from_;
  Repeat repeat_;
  std::shared_ptr<Handler> handler_;
  std::list<Receive*>::iterator place_;
};

Handle Mailbox::receive(wire::Tag tag, std::optional<Name> from, Repeat repeat, Handler handler) {
  if (held_.contains(tag)) scheduler_.post(lifetime_.guard([this, tag] { offer_held(tag); }));
  return std::make_unique<Receive>(*this, tag, from, repeat, std::move(handler));
}

void Mailbox::deliver(wire::Frame frame) {
  const auto alive = lifetime_.watch();
  offer_held(frame.tag);  // Older ones go first.
  if (alive.expired()) return;
  if (Receive* const receive = match(frame)) {
    receive->take(std::move(frame));
  } else {
    held_bytes_ += weight(frame);
    held_[frame.tag].push_back(std::move(frame));
  }
}

bool Mailbox::holds(wire::Tag tag, std::optional<Name> from) const {
  const auto queue = held_.find(tag);
  return queue != held_.end() && std::ranges::any_of(queue->second, [&](const wire::Frame& frame) {
           return !from || frame.from == *from;
         });
}

void Mailbox::purge(Name peer) {
  for (auto& [tag, queue] : held_) {
    std::erase_if(queue, [&](const wire::Frame& frame) {
      if (frame.from == peer) held_bytes_ -= weight(frame);
      return frame.from == peer;
    });
  }
  std::erase_if(held_, [](const auto& entry) { return entry.second.empty(); });
}

Mailbox::Receive* Mailbox::match(const wire::Frame& frame) {
  const auto list = receives_.find(frame.tag);
  if (list == receives_.end()) return nullptr;
  const auto found = std::ranges::find_if(
      list->second, [&](const Receive* receive) { return receive->wants(frame.from); });
  return found == list->second.end() ? nullptr : *found;
}

void Mailbox::offer_held(wire::Tag tag) {
  const auto alive = lifetime_.watch();
  // A handler may change anything, so each round looks afresh.
  while (!alive.expired() && held_.contains(tag) && expects(tag)) {
    auto& queue = held_[tag];
    const auto found = std::ranges::find_if(
        queue, [this](const wire::Frame& frame) { return match(frame) != nullptr; });
    if (found == queue.end()) return;
    wire::Frame frame = std::move(*found);
    queue.erase(found);
    if (queue.empty()) held_.erase(tag);
    held_bytes_ -= weight(frame);
    Receive* const receive = match(frame);
    receive->take(std::move(frame));
  }
}

}  // namespace muster::core
