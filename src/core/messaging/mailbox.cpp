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
  if (held_.contains(tag) && unoffered_.insert(tag).second) {
    scheduler_.post(lifetime_.guard([this, tag] { offer_held(tag); }));
  }
  return std::make_unique<Receive>(*this, tag, from, repeat, std::move(handler));
}

void Mailbox::deliver(wire::Frame frame) {
  const auto alive = lifetime_.watch();
  offer_held(frame.tag);  // Older ones go first.
  if (alive.expired()) return;
  if (Receive* const receive = match(frame.tag, frame.from)) return receive->take(std::move(frame));
  held_bytes_ += weight(frame);
  by_sender_[frame.from] += weight(frame);
  auto& queue = held_[frame.tag][frame.from];
  queue.push_back({++arrivals_, std::move(frame)});
}

std::optional<wire::Frame> Mailbox::take(wire::Tag tag, std::optional<Name> from) {
  const auto senders = held_.find(tag);
  if (senders == held_.end()) return std::nullopt;
  if (!from) from = oldest_sender(tag, [](Name /*sender*/) { return true; });
  const auto queue = senders->second.find(*from);
  if (queue == senders->second.end()) return std::nullopt;
  wire::Frame frame = std::move(queue->second.front().frame);
  queue->second.pop_front();
  if (queue->second.empty()) senders->second.erase(queue);
  if (senders->second.empty()) held_.erase(senders);
  held_bytes_ -= weight(frame);
  by_sender_[*from] -= weight(frame);
  if (by_sender_[*from] == 0) by_sender_.erase(*from);
  return frame;
}

void Mailbox::purge(Name peer) {
  for (auto& [tag, senders] : held_) senders.erase(peer);
  std::erase_if(held_, [](const auto& entry) { return entry.second.empty(); });
  if (const auto sent = by_sender_.extract(peer)) held_bytes_ -= sent.mapped();
}

Mailbox::Receive* Mailbox::match(wire::Tag tag, Name from) {
  const auto list = receives_.find(tag);
  if (list == receives_.end()) return nullptr;
  const auto found = std::ranges::find_if(
      list->second, [&](const Receive* receive) { return receive->wants(from); });
  return found == list->second.end() ? nullptr : *found;
}

std::optional<Name> Mailbox::oldest_sender(wire::Tag tag,
                                           const std::function<bool(Name)>& fits) const {
  const auto senders = held_.find(tag);
  if (senders == held_.end()) return std::nullopt;
  const Held* oldest = nullptr;
  for (const auto& [sender, queue] : senders->second) {
    if ((oldest == nullptr || queue.front().arrival < oldest->arrival) && fits(sender)) {
      oldest = &queue.front();
    }
  }
  return oldest == nullptr ? std::nullopt : std::optional(oldest->frame.from);
}

void Mailbox::offer_held(wire::Tag tag) {
  if (!unoffered_.contains(tag)) return;
  const auto alive = lifetime_.watch();
  // A handler may change anything, so each round looks afresh.
  while (const auto sender =
             oldest_sender(tag, [&](Name from) { return match(tag, from) != nullptr; })) {
    match(tag, *sender)->take(take(tag, sender).value());
    if (alive.expired()) return;
  }
  unoffered_.erase(tag);
}

}  // namespace muster::core
