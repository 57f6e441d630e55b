#include "agent/pmix/helpers.hpp"

#include "wire/pmix.hpp"

namespace muster::agent {
namespace {

// libpmix keeps a little of every client for good, so a helper takes no new family after so many.
constexpr std::size_t clients_per_helper = 256;

}  // namespace

Helpers::Helpers(const Context& context, Lost lost)
    : context_(context),
      lost_(std::move(lost)),
      failures_(
          context.messenger.on<wire::HelperFailed>([this](Name from, wire::HelperFailed failed) {
            const auto helper = helpers_.find(from);
            if (helper != helpers_.end()) helper->second.last_words = std::move(failed.cause);
          })) {}

Name Helpers::hire(HelperProcess::Order order, bool shared) {
  for (auto& [name, helper] : helpers_) {
    if (!shared || !helper.open || helper.libraries != order.libraries) continue;
    ++helper.users;
    return name;
  }
  order.number = ++last_number_;
  const Name name = Name::helper(context_.host(), order.number);
  auto process = std::make_unique<HelperProcess>(context_, order, [this, name] {
    const auto gone = helpers_.extract(name);
    lost_(name, gone.mapped().last_words);
  });
  helpers_[name] = {std::move(process), std::move(order.libraries), shared, 1};
  return name;
}

void Helpers::release(Name helper) {
  const auto found = helpers_.find(helper);
  if (found != helpers_.end() && --found->second.users == 0 && !found->second.open) {
    helpers_.erase(found);
  }
}

void Helpers::stop(const std::function<void()>& stopped) {
  if (helpers_.empty()) return stopped();
  helpers_.begin()->second.process->kill([this, stopped, name = helpers_.begin()->first] {
    helpers_.erase(name);
    stop(stopped);
  });
}

void Helpers::count_client(Name helper) {
  const auto found = helpers_.find(helper);
  if (found != helpers_.end() && ++found->second.clients >= clients_per_helper) {
    found->second.open = false;
  }
}

}  // namespace muster::agent
