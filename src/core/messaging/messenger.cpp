#include "core/messaging/messenger.hpp"

#include "wire/messaging.hpp"

namespace muster::core {

using wire::Frame;

Debt::Debt(Router& router, std::weak_ptr<void> alive, const Frame& request)
    : router_(router), open_(std::move(alive)), asker_(request.from), id_(request.id) {}

Debt::~Debt() {
  if (open_.expired()) return;
  pay(Frame::Kind::failure,
      wire::encode(Failure{Failure::Kind::unreachable, "whoever was to answer is gone"}));
}

void Debt::pay(Frame::Kind kind, Bytes payload) {
  if (open_.expired()) return;
  open_.reset();
  router_.send({.from = router_.self(),
                .to = asker_,
                .kind = kind,
                .id = id_,
                .payload = std::move(payload)});
}

Messenger::Messenger(Scheduler& scheduler, Name self)
    : scheduler_(scheduler),
      router_(self, [this](Frame frame, bool now) { arrive(std::move(frame), now); }),
      mailbox_(scheduler),
      multicasts_(on<wire::Multicast>([this](Name from, wire::Multicast message) {
        spread(from, message.hosts, message.inner_tag, std::move(message.inner), true);
      })),
      pings_(serve<wire::Ping>([](wire::Ping, const auto& responder) { responder.reply({}); })) {}

Handle Messenger::on_frames(wire::Tag tag, Mailbox::Handler handler) {
  return mailbox_.receive(tag, std::nullopt, Mailbox::Repeat::always, std::move(handler));
}

void Messenger::ask(Frame frame, Answered answered) {
  frame.from = self();
  frame.kind = Frame::Kind::request;
  frame.id = ++last_id_;
  asked_.emplace(frame.id, std::move(answered));
  router_.send(std::move(frame));
}

std::shared_ptr<Debt> Messenger::owe(const Frame& request) {
  return std::make_shared<Debt>(router_, lifetime_.watch(), request);
}

void Messenger::spread(Name from, const IdSet& hosts, wire::Tag tag, Bytes payload, bool now) {
  wire::Multicast onward{.inner_tag = tag, .inner = std::move(payload)};
  for (const auto& [host, branch] : router_.branches()) {
    onward.hosts = hosts & branch.hosts;
    if (onward.hosts.empty()) continue;
    branch.link->send({.from = from,
                       .to = Name::agent(host),
                       .tag = wire::Multicast::tag,
                       .payload = wire::encode(onward)});
  }
  if (hosts.contains(self().rank) && tag != wire::Multicast::tag) {
    arrive({.from = from, .to = self(), .tag = tag, .payload = std::move(onward.inner)}, now);
  }
}

void Messenger::arrive(Frame frame, bool now) {
  if (!now) {
    scheduler_.post(lifetime_.guard(
        [this, frame = std::move(frame)]() mutable { arrive(std::move(frame), true); }));
  } else if (frame.kind == Frame::Kind::reply || frame.kind == Frame::Kind::failure) {
    settle(std::move(frame));
  } else if (mailbox_.expects(frame.tag) || frame.tag >= wire::tags::user) {
    // Muster's own handlers are all in place from the start, so only users' messages are held.
    mailbox_.deliver(std::move(frame));
  } else if (frame.kind == Frame::Kind::request) {
    owe(frame)->pay(Frame::Kind::failure,
                    wire::encode(Failure{Failure::Kind::unsupported, "that is not served here"}));
  }
}

void Messenger::settle(Frame answer) {
  const auto asked = asked_.extract(answer.id);
  if (!asked) return;
  if (answer.kind == Frame::Kind::reply) {
    asked.mapped()(std::move(answer.payload));
  } else {
    const auto refusal = read<wire::Refusal>(answer.payload);
    asked.mapped()(refusal ? refusal->failure : refusal.failure());
  }
}

}  // namespace muster::core
