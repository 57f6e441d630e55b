#include "agent/agent.hpp"

#include <csignal>

#include "agent/features.hpp"
#include "agent/ranks/inspector.hpp"
#include "core/crew/crews.hpp"
#include "os/processes.hpp"

namespace muster::agent {

class Agent::Parts {
 public:
  Parts(os::Loop& loop, HostId host, wire::PoolSpec pool, std::string pool_token)
      : pool_(std::move(pool)),
        pool_token_(std::move(pool_token)),
        folders_({pool_token_, host, pool_.start.temporary_folder}),
        children_(loop),
        messenger_(loop, Name::agent(host)),
        context_{loop, messenger_, children_, folders_, pool_, pool_token_, [this] { quit(); }},
        fences_(messenger_),
        machine_(context_, features_),
        crews_(messenger_, fences_, machine_),
        inspector_(context_, machine_) {
    for (const auto make : {make_tree, make_shipping, make_names, make_core_claims, make_pmi,
                            make_pmix, make_tuning}) {
      features_.push_back(make(context_));
    }
  }

  [[nodiscard]] const Context& context() const { return context_; }
  LocalMachine& machine() { return machine_; }

  void run(std::function<void(int)> terminated) {
    if (!terminated) terminated = [this](int signal) { take_leave(signal); };
    const Handle signals =
        context_.loop.on_signals({SIGINT, SIGTERM, SIGHUP, SIGQUIT}, std::move(terminated));
    context_.loop.run();
  }

 private:
  // A scheduler that ends an allocation signals agents too, and ranks must still get their grace.
  void take_leave(int signal) {
    if (std::exchange(leaving_, true)) return;
    crews_.give_notice("had to end: the agent there got signal " + std::to_string(signal),
                       [this] { quit(); });
  }

  void quit() {
    if (std::exchange(quitting_, true)) return;
    context_.loop.post([this] { crews_.abandon_all([this] { close_features(); }); });
  }

  void close_features() {
    unclosed_ = features_.size();
    for (const auto& feature : features_) {
      feature->close([this] {
        if (--unclosed_ == 0) context_.loop.stop();
      });
    }
  }

  wire::PoolSpec pool_;
  std::string pool_token_;
  Folders folders_;
  os::Children children_;
  core::Messenger messenger_;
  Context context_;
  core::Fences fences_;
  std::vector<std::unique_ptr<Feature>> features_;
  LocalMachine machine_;
  core::Crews crews_;
  Inspector inspector_;
  bool leaving_ = false;
  bool quitting_ = false;
  std::size_t unclosed_ = 0;
};

Agent::Agent(os::Loop& loop, HostId host, wire::PoolSpec pool, std::string pool_token)
    : parts_(std::make_unique<Parts>(loop, host, std::move(pool), std::move(pool_token))) {}

Agent::~Agent() {
  // First, so that nothing writes to the folders while they are removed.
  if (!parts_->machine().has_spared()) os::kill_descendants();
}

const Context& Agent::context() const { return parts_->context(); }

LocalMachine& Agent::machine() { return parts_->machine(); }

void Agent::run(std::function<void(int)> terminated) { parts_->run(std::move(terminated)); }

}  // namespace muster::agent
