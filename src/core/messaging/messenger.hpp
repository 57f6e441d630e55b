#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "base/error.hpp"
#include "base/result.hpp"
#include "core/messaging/mailbox.hpp"
#include "core/messaging/router.hpp"
#include "wire/codec.hpp"

namespace muster::core {

// An answer that is owed. If the last copy goes without one being given, the asker gets a failure.
class Debt {
 public:
  Debt(Router& router, std::weak_ptr<void> alive, const wire::Frame& request);
  Debt(const Debt&) = delete;
  Debt& operator=(const Debt&) = delete;
  ~Debt();

  [[nodiscard]] Name asker() const { return asker_; }
  void pay(wire::Frame::Kind kind, Bytes payload);

 private:
  Router& router_;
  std::weak_ptr<void> open_;
  Name asker_;
  std::uint64_t id_;
};

// Answers one request, now or later. Only the first answer counts.
template <class Request>
class Responder {
 public:
  Responder(std::shared_ptr<Debt> debt, std::shared_ptr<wire::Attachment> attachment)
      : debt_(std::move(debt)), attachment_(std::move(attachment)) {}

  [[nodiscard]] Name asker() const { return debt_->asker(); }
  std::shared_ptr<wire::Attachment> take_attachment() { return std::move(attachment_); }
  void reply(const typename Request::Reply& reply) const {
    debt_->pay(wire::Frame::Kind::reply, wire::encode(reply));
  }
  void fail(const Failure& failure) const {
    debt_->pay(wire::Frame::Kind::failure, wire::encode(failure));
  }
  void answer(const Result<typename Request::Reply>& result) const {
    result ? reply(*result) : fail(result.failure());
  }

 private:
  std::shared_ptr<Debt> debt_;
  std::shared_ptr<wire::Attachment> attachment_;
};

// A process's end of the messaging layer: typed messages and requests between named processes.
// No handler ever runs inside a call that sends. Messages between two names stay in order.
class Messenger {
 public:
  Messenger(Scheduler& scheduler, Name self);

  [[nodiscard]] Name self() const { return router_.self(); }
  Scheduler& scheduler() { return scheduler_; }
  Router& router() { return router_; }
  Mailbox& mailbox() { return mailbox_; }

  template <class Message>
  void send(Name to, const Message& message) {
    router_.send({.from = self(), .to = to, .tag = Message::tag, .payload = wire::encode(message)});
  }

  // To the agents of those hosts that are at or below this one.
  template <class Message>
  void multicast(const IdSet& hosts, const Message& message) {
    spread(self(), hosts, Message::tag, wire::encode(message), false);
  }

  // `done(Result<Request::Reply>)` is called exactly once, unless this messenger goes first.
  template <class Request>
  void request(Name to, const Request& request, auto done,
               std::shared_ptr<wire::Attachment> attachment = nullptr) {
    using Reply = typename Request::Reply;
    ask({.to = to,
         .tag = Request::tag,
         .payload = wire::encode(request),
         .attachment = std::move(attachment)},
        [done = std::move(done)](const Result<Bytes>& answer) mutable {
          done(answer ? read<Reply>(*answer) : Result<Reply>(answer.failure()));
        });
  }

  // Calls `handler(Name from, Message)` for each that comes. A damaged one is dropped.
  template <class Message>
  [[nodiscard]] Handle on(auto handler) {
    return on_frames(Message::tag, [handler = std::move(handler)](const wire::Frame& frame) {
      if (auto message = read<Message>(frame.payload)) handler(frame.from, std::move(*message));
    });
  }

  // Calls `handler(Request, Responder<Request>)` for each that comes.
  template <class Request>
  [[nodiscard]] Handle serve(auto handler) {
    return on_frames(Request::tag, [this, handler = std::move(handler)](wire::Frame frame) {
      Responder<Request> responder(owe(frame), std::move(frame.attachment));
      if (auto request = read<Request>(frame.payload)) {
        handler(std::move(*request), std::move(responder));
      } else {
        responder.fail(request.failure());
      }
    });
  }

  [[nodiscard]] Handle on_frames(wire::Tag tag, Mailbox::Handler handler);

 private:
  using Answered = std::function<void(const Result<Bytes>&)>;

  template <class Message>
  static Result<Message> read(std::string_view bytes) {
    try {
      return wire::decode<Message>(bytes);
    } catch (const Error& error) {
      return Failure{Failure::Kind::invalid, error.what()};
    }
  }

  void ask(wire::Frame frame, Answered answered);
  std::shared_ptr<Debt> owe(const wire::Frame& request);
  void spread(Name from, const IdSet& hosts, wire::Tag tag, Bytes payload, bool now);
  void arrive(wire::Frame frame, bool now);
  void settle(wire::Frame answer);

  Scheduler& scheduler_;
  Router router_;
  Mailbox mailbox_;
  std::map<std::uint64_t, Answered> asked_;
  std::uint64_t last_id_ = 0;
  Handle multicasts_;
  Handle pings_;
  Lifetime lifetime_;
};

}  // namespace muster::core
