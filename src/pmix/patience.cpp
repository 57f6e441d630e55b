#include "pmix/patience.hpp"

namespace muster::pmix {
namespace {

struct Wait {
  Hope hope;
  std::function<void(Result<wire::Lookup::Reply>)> done;
  Handle timer;

  void end(Result<wire::Lookup::Reply> result) {
    timer.reset();
    if (done) std::exchange(done, nullptr)(std::move(result));
  }
};

void check_hope_soon(os::Loop& loop, const std::shared_ptr<Wait>& wait) {
  wait->timer = loop.after(std::chrono::seconds(1), [&loop, wait] {
    wait->hope([&loop, wait](bool left) {
      if (left && wait->done) return check_hope_soon(loop, wait);
      wait->end(Failure{Failure::Kind::unreachable, "the other job is gone"});
    });
  });
}

}  // namespace

void look_up_while(Server& server, const wire::Lookup& lookup, Hope hope,
                   std::function<void(Result<wire::Lookup::Reply>)> done) {
  const auto wait = std::make_shared<Wait>(Wait{std::move(hope), std::move(done)});
  server.messenger().request(Name::head(), lookup,
                             [wait](auto result) { wait->end(std::move(result)); });
  if (wait->hope) check_hope_soon(server.loop(), wait);
}

}  // namespace muster::pmix
