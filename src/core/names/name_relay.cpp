#include "core/names/name_relay.hpp"

#include <type_traits>

#include "wire/name_server.hpp"

namespace muster::core {

// Calls done(const Request&, Result<Request::Reply>) once.
template <class Request>
void NameRelay::pass_on(Request request, const auto& done) {
  const std::uint64_t id = ++last_errand_;
  const auto kept = std::make_shared<Request>(std::move(request));
  const auto send = [this, id, kept, done, since = head_.scheduler().now()]() mutable {
    if constexpr (std::is_same_v<Request, wire::Lookup>) {
      const Duration waited = head_.scheduler().now() - since;
      since += waited;
      if (kept->timeout) *kept->timeout -= std::chrono::floor<wire::Milliseconds>(waited);
    }
    outer_.request(Name::head(), *kept,
                   lifetime_.guard([this, id, kept, done, losses = losses_](const auto& result) {
                     if (losses == losses_ && errands_.erase(id) > 0) done(*kept, result);
                   }));
  };
  Errand& errand = errands_[id] = {send, [kept, done](const Failure& failure) {
                                     done(*kept, Result<typename Request::Reply>(failure));
                                   }};
  if (up_) errand.send();
  wanted_();
}

template <class Request>
void NameRelay::relay(auto succeeded) {
  handlers_.push_back(
      head_.serve<Request>([this, succeeded](Request request, const auto& responder) {
        pass_on(std::move(request),
                [this, succeeded, responder](const Request& sent, const auto& result) {
                  if (result) {
                    succeeded(sent);
                  } else if (!up_) {
                    // An MPI would only say that the name is unknown.
                    const std::string text = "muster: " + result.failure().message;
                    head_.send(Name::head(), wire::Notice{sent.who.job, text, text});
                  }
                  responder.answer(result);
                });
      }));
}

NameRelay::NameRelay(Messenger& head, Messenger& outer, std::string pool,
                     std::function<void()> wanted)
    : head_(head),
      outer_(outer),
      pool_(std::move(pool)),
      wanted_(std::move(wanted)),
      copy_(head.scheduler(), Directory::Session::everyone) {
  // The copy changes as the answers come, which is the order in which the server changed.
  relay<wire::Publish>([this](const auto& request) { copy_.publish(request, [](const auto&) {}); });
  relay<wire::Unpublish>([this](const auto& request) { copy_.unpublish(request); });
  relay<wire::Lookup>([](const auto&) {});
  relay<wire::ListNames>([](const auto&) {});
  handlers_.push_back(head.on<wire::Departed>([this](Name, wire::Departed departed) {
    if (!up_ && !busy()) return copy_.depart(pool_, departed);
    pass_on(wire::LeaveNames{pool_, std::move(departed)},
            [this](const auto& request, const auto&) { copy_.depart(pool_, request.departed); });
  }));
  handlers_.push_back(outer.on<wire::NameTaken>(
      [this](Name, const wire::NameTaken& taken) { copy_.remove(taken.name); }));
  handlers_.push_back(outer.on<wire::NamesBequest>(
      [this](Name, wire::NamesBequest bequest) { inherited_ = std::move(bequest.names); }));
}

void NameRelay::link_up() {
  up_ = true;
  wire::JoinNames join{pool_, copy_.all()};
  join.names.insert(join.names.end(), inherited_.begin(), inherited_.end());
  outer_.request(Name::head(), join, lifetime_.guard([this](const Result<wire::Done>& joined) {
    if (joined) inherited_.clear();
  }));
  for (auto& [id, errand] : errands_) errand.send();
}

void NameRelay::link_down() {
  up_ = false;
  ++losses_;
}

void NameRelay::give_up(const Failure& failure) {
  for (const auto& [id, errand] : std::exchange(errands_, {})) errand.fail(failure);
}

}  // namespace muster::core
