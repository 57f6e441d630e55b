#include "pmi/connection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace muster::pmi {
namespace {

std::string reply_command(Version version, const std::string& request) {
  using Pair = std::pair<std::string_view, std::string_view>;
  constexpr std::array irregular{
      Pair{"init", "response_to_init"},     Pair{"finalize", "finalize_ack"},
      Pair{"barrier_in", "barrier_out"},    Pair{"publish_name", "publish_result"},
      Pair{"lookup_name", "lookup_result"}, Pair{"unpublish_name", "unpublish_result"},
  };
  if (version == Version::two) return request + "-response";
  const auto* const found = std::ranges::find(irregular, request, &Pair::first);
  if (found != irregular.end()) return std::string(found->second);
  return request.starts_with("get_") ? request.substr(4) : request + "_result";
}

}  // namespace

void Connection::Call::reply(Fields fields) const {
  fields.emplace(fields.begin(), "rc", "0");
  answer(std::move(fields));
}

void Connection::Call::refuse(std::string_view why) const {
  std::string word(why.substr(0, 200));
  std::ranges::replace_if(word, [](char letter) { return letter <= ' ' || letter == ';'; }, '_');
  answer({{"rc", "1"}, {version_ == Version::one ? "msg" : "errmsg", word.empty() ? "_" : word}});
}

void Connection::Call::answer(Fields fields) const {
  if (alive_.expired()) return;
  if (const std::string* const thread = request_->find("thrid")) {
    fields.emplace(fields.begin(), "thrid", *thread);
  }
  const Message message{reply_command(version_, request_->command), std::move(fields)};
  connection_->handlers_.send(encode(version_, message));
  step_aside();
}

void Connection::Call::step_aside() const {
  if (alive_.expired() || connection_->current_ != request_) return;
  connection_->current_.reset();
  // Not from here: whoever answers may be half way through releasing a barrier.
  if (connection_->serving_ || connection_->queue_.empty()) return;
  connection_->scheduler_.post(
      connection_->lifetime_.guard([connection = connection_] { connection->serve_queued(); }));
}

void Connection::receive(std::string_view bytes) {
  guarded([&] {
    decoder_.feed(bytes);
    while (!broken_) {
      auto message = decoder_.next();
      if (!message) break;
      accept(std::move(*message));
    }
  });
  unfinished_.reset();
  if (decoder_.pending() == 0 || draining_) return;
  unfinished_ = scheduler_.after(patience, [this] {
    guarded([] {
      throw Error(fmt::format("half a message, then nothing for {} s", patience.count()));
    });
  });
}

void Connection::accept(Message message) {
  Call call;
  call.connection_ = this;
  call.alive_ = lifetime_.watch();
  call.version_ = decoder_.version();
  call.request_ = std::make_shared<const Message>(std::move(message));
  const Message& request = call.request();
  if (request.command == "init" && request.number("pmi_version") == 2) {
    decoder_.switch_to(Version::two);
  }
  // Another thread, or a signal handler, may abort while a request waits.
  if (request.command == "abort") return handlers_.serve(call);
  if (queue_.size() == most_queued) {
    throw Error(fmt::format("more than {} requests at once", most_queued));
  }
  queue_.push_back(std::move(call));
  serve_queued();
}

void Connection::drain() {
  draining_ = true;
  unfinished_.reset();
  serve_queued();
}

void Connection::serve_queued() {
  serving_ = true;
  guarded([this] {
    while (!queue_.empty() && (!current_ || draining_)) {
      const Call call = std::move(queue_.front());
      queue_.pop_front();
      // A reply that names its thread may come at any time.
      if (call.request().find("thrid") == nullptr) current_ = call.request_;
      handlers_.serve(call);
    }
  });
  serving_ = false;
}

void Connection::guarded(const std::function<void()>& work) {
  if (broken_) return;
  try {
    work();
  } catch (const Error& error) {
    broken_ = true;
    queue_.clear();
    handlers_.broken(error.what());
  }
}

}  // namespace muster::pmi
