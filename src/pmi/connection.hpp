#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "base/lifetime.hpp"
#include "base/scheduler.hpp"
#include "pmi/codec.hpp"

namespace muster::pmi {

// The conversation with one rank. Requests are served one at a time, so that replies are in order.
class Connection {
 public:
  static constexpr std::size_t most_queued = 65536;
  static constexpr std::chrono::seconds patience{10};  // For the rest of a message.

  // One request, to be answered once: now or later, even when the connection is gone.
  class Call {
   public:
    using Fields = std::vector<Message::Field>;

    [[nodiscard]] Version version() const { return version_; }
    [[nodiscard]] const Message& request() const { return *request_; }
    [[nodiscard]] bool abandoned() const { return alive_.expired(); }
    void reply(Fields fields = {}) const;
    void refuse(std::string_view why) const;
    // Serves the requests behind this one without waiting for its answer.
    void step_aside() const;

   private:
    friend class Connection;
    void answer(Fields fields) const;

    Connection* connection_ = nullptr;
    std::weak_ptr<void> alive_;
    Version version_ = Version::one;
    std::shared_ptr<const Message> request_;
  };

  struct Handlers {
    std::function<void(const Call&)> serve;  // Throws Error, as Decoder does, for a bad request.
    std::function<void(Bytes)> send;
    std::function<void(const std::string& what)> broken;  // Once; nothing is served after it.
  };

  Connection(Scheduler& scheduler, Handlers handlers)
      : scheduler_(scheduler), handlers_(std::move(handlers)) {}

  void receive(std::string_view bytes);
  // The rank is gone: serves all that it said, without waiting for answers.
  void drain();
  void push(const Message& message) const { handlers_.send(encode(Version::one, message)); }

 private:
  void accept(Message message);
  void serve_queued();
  void guarded(const std::function<void()>& work);

  Scheduler& scheduler_;
  Handlers handlers_;
  Decoder decoder_;
  std::deque<Call> queue_;
  std::shared_ptr<const Message> current_;  // The request that the others wait behind.
  bool serving_ = false;
  bool draining_ = false;
  bool broken_ = false;
  Handle unfinished_;
  Lifetime lifetime_;
};

}  // namespace muster::pmi
