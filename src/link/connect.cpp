#include "link/connect.hpp"

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/fd.hpp"
#include "os/local_socket.hpp"

namespace muster::link {
namespace {

class Connector final : public Activity {
 public:
  Connector(os::Loop& loop, Contact contact, const Transports& transports, Duration limit,
            Connected done)
      : loop_(loop), contact_(std::move(contact)), done_(std::move(done)) {
    if (!transports.allows(Transport::local)) contact_.socket.clear();
    if (!transports.allows(Transport::tcp)) contact_.endpoints.clear();
    next_ = loop_.after({}, [this, limit] {
      deadline_ = loop_.after(limit, [this] { expire(); });
      try_socket();
    });
  }

 private:
  struct Attempt {
    os::Fd socket;
    Handle step;
  };

  void try_socket() {
    os::Fd socket;
    try {
      if (!contact_.socket.empty()) socket = os::connect_local(contact_.socket);
      if (!socket && !contact_.endpoints.empty()) tls_.emplace(contact_.key);
    } catch (const Error& error) {
      return finish(Failure{Failure::Kind::unreachable, error.what()});
    }
    socket ? finish(socket_stream(std::move(socket))) : try_endpoint();
  }

  // An address that swallows packets holds up the next one only briefly.
  void try_endpoint() {
    constexpr std::chrono::milliseconds head_start{200};
    if (tried_ == contact_.endpoints.size()) {
      if (attempts_.empty()) give_up();
      return;
    }
    const std::size_t index = tried_++;
    try {
      os::Fd socket = os::connect_tcp(contact_.endpoints[index]);
      Handle step = loop_.when_writable(socket.get(), [this, index] { reached(index); });
      attempts_[index] = {std::move(socket), std::move(step)};
    } catch (const Error& error) {
      causes_.emplace_back(error.what());
    }
    next_ = loop_.after(attempts_.contains(index) ? head_start : Duration{},
                        [this] { try_endpoint(); });
  }

  void reached(std::size_t index) {
    Attempt& attempt = attempts_.at(index);
    if (const int error = os::connect_error(attempt.socket); error != 0) {
      return failed(index, os::error_text(error));
    }
    attempt.step = tls_.value().shake_hands(loop_, std::move(attempt.socket), Tls::Side::client,
                                            [this, index](Result<std::unique_ptr<Stream>> stream) {
                                              if (stream) return finish(std::move(stream));
                                              kind_ = stream.failure().kind;
                                              failed(index, stream.failure().message);
                                            });
  }

  void failed(std::size_t index, const std::string& cause) {
    causes_.push_back(contact_.endpoints[index].text() + ": " + cause);
    attempts_.erase(index);
    try_endpoint();
  }

  void expire() {
    kind_ = Failure::Kind::timeout;
    for (const auto& [index, attempt] : attempts_) {
      causes_.push_back(contact_.endpoints[index].text() + ": no answer");
    }
    give_up();
  }

  void give_up() {
    if (causes_.empty()) {
      causes_.emplace_back(contact_.socket.empty() ? "none of the allowed transports leads there"
                                                   : "nothing listens on that socket on this host");
    }
    finish(Failure{kind_, join(causes_, "; ")});
  }

  void finish(Result<std::unique_ptr<Stream>> result) {
    next_.reset();
    deadline_.reset();
    attempts_.clear();
    const Connected done = std::move(done_);  // It may destroy this.
    done(std::move(result));
  }

  os::Loop& loop_;
  Contact contact_;
  Connected done_;
  std::optional<Tls> tls_;
  std::size_t tried_ = 0;
  std::map<std::size_t, Attempt> attempts_;  // By endpoint.
  Failure::Kind kind_ = Failure::Kind::unreachable;
  std::vector<std::string> causes_;
  Handle next_;
  Handle deadline_;
};

}  // namespace

Handle connect(os::Loop& loop, Contact contact, const Transports& transports, Duration limit,
               Connected done) {
  return std::make_unique<Connector>(loop, std::move(contact), transports, limit, std::move(done));
}

}  // namespace muster::link
