#include "agent/tree/launcher.hpp"
#include "base/lifetime.hpp"

namespace muster::agent {
namespace {

class Summoner final : public Launcher {
 public:
  Summoner(const Context& context, Events events) : context_(context), events_(std::move(events)) {}

  void start(const Targets& targets, wire::Welcome welcome) override {
    for (const auto& [host, entry] : targets) {
      context_.messenger.request(Name::head(), wire::Summon{host, welcome.contact},
                                 lifetime_.guard([this, host = host](const auto& answer) {
                                   events_.ended(host, answer.failure().message,
                                                 core::Tree::Retry::no);
                                 }));
    }
  }
  void drop(HostId /*host*/) override {}
  [[nodiscard]] bool busy() const override { return false; }

 private:
  const Context& context_;
  Events events_;
  Lifetime lifetime_;
};

}  // namespace

std::unique_ptr<Launcher> make_summoner(const Context& context, Launcher::Events events) {
  return std::make_unique<Summoner>(context, std::move(events));
}

}  // namespace muster::agent
