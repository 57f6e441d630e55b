#include "core/tree/tree.hpp"

#include <algorithm>
#include <map>

#include "agent/features.hpp"
#include "agent/tree/host_variables.hpp"
#include "agent/tree/launcher.hpp"
#include "agent/tree/lobby.hpp"
#include "agent/tree/pulse.hpp"
#include "os/self.hpp"

namespace muster::agent {
namespace {

using namespace std::chrono_literals;

bool uses_srun(const wire::StartSpec& start) {
  return start.starter == wire::StartSpec::Starter::slurm;
}

core::Tree::Settings tree_settings(const wire::StartSpec& start) {
  // Whoever tells ssh to try many times, as Kubeflow does, expects hosts to be late.
  const bool patient = std::ranges::any_of(start.shell, [](const std::string& word) {
    return word.find("ConnectionAttempts") != std::string::npos;
  });
  return {.fanout = start.fanout,
          .start_timeout = start.start_timeout,
          .retry_for = patient ? std::max<Duration>(start.start_timeout - 2s, 8s) : 8s,
          .silence_timeout = start.silence_timeout};
}

// This agent's children: joins the tree engine to launchers and channels.
class Branches final : public Feature, core::Starter {
 public:
  explicit Branches(const Context& context)
      : context_(context),
        pulse_(context.pool.start.silence_timeout),
        tree_(context.messenger, *this, tree_settings(context.pool.start)) {}

  Branches(const Branches&) = delete;
  Branches& operator=(const Branches&) = delete;
  ~Branches() override {
    if (troubled_ && context_.is_head()) context_.folders.remove_other_agents();
  }

  std::unique_ptr<JobHooks> join(LocalJob& job) override {
    return localize_environment(context_, job);
  }

  // An agent whose link closes cleans up and exits. Waiting for that is what lets the caller
  // count on nothing being left.
  void close(const std::function<void()>& closed) override {
    closed_ = closed;
    closing_ = true;
    lobby_.reset();
    tree_.dismiss_all();
    for (const auto& [host, child] : std::exchange(children_, {})) {
      if (!child.channel && launcher_) launcher_->withdraw(host);
    }
    if (!launcher_) return closed();
    launcher_->close();
    patience_ = context_.loop.after(3s, [this] { finish_closing(true); });
    exits_ = context_.children.after_exits([this] { finish_closing(false); });
    finish_closing(false);
  }

 private:
  struct Child {
    std::unique_ptr<link::Channel> channel;
    Handle pulse;
    Handle verdict;
  };

  void expect(const wire::Grow& hosts) override {
    if (closing_ || !runs_srun()) return;
    if (!launcher_) make_launcher();
    launcher_->expect(hosts, welcome());
  }

  void start(const Launcher::Targets& targets) override {
    if (closing_) return;
    for (const Target& target : targets) children_.try_emplace(target.host);
    awaited_ += targets.size();
    try {
      if (!launcher_) make_launcher();
      launcher_->start(targets, welcome());
    } catch (const Error& error) {
      for (const Target& target : targets) fail_after({}, target.host, error.what());
    }
  }

  void drop(HostId host) override {
    troubled_ = true;
    const auto child = children_.extract(host);
    if (child && !child.mapped().channel) stop_awaiting();
    if (launcher_) launcher_->drop(host);
  }

  [[nodiscard]] bool runs_srun() const {
    return context_.is_head() && uses_srun(context_.pool.start);
  }

  void make_launcher() {
    const auto make = runs_srun()                      ? make_slurm_launcher
                      : uses_srun(context_.pool.start) ? make_summoner
                                                       : make_shell_launcher;
    launcher_ =
        make(context_,
             {.connected = [this](HostId host, auto stream) { connected(host, std::move(stream)); },
              .ended = [this](HostId host, const auto& cause,
                              auto retry) { ended(host, cause, retry); }});
  }

  wire::Welcome welcome() {
    wire::Welcome welcome{context_.pool_token, context_.pool.start, context_.host()};
    if (welcome.start.agent_path.empty()) welcome.start.agent_path = os::executable_path();
    if (runs_srun()) return welcome;
    if (uses_srun(welcome.start) || !transports_of(welcome.start).allows(link::Transport::shell)) {
      if (!lobby_) {
        lobby_.emplace(context_.loop, welcome.start,
                       [this](HostId host, auto stream) { connected(host, std::move(stream)); });
      }
      welcome.contact = lobby_->uri();
    }
    return welcome;
  }

  // No port stays open for longer than it is needed.
  void stop_awaiting() {
    if (--awaited_ == 0) lobby_.reset();
  }

  void connected(HostId host, std::unique_ptr<link::Stream> stream) {
    const auto found = children_.find(host);
    if (found == children_.end() || found->second.channel) return;
    Child& child = found->second;
    child.channel = std::make_unique<link::Channel>(
        context_.loop, context_.messenger.router(), std::move(stream),
        [this, host](const std::string& cause) {
          // The launcher is about to learn why.
          if (cause.empty()) return fail_after(250ms, host, "the connection was closed");
          tree_.failed(host, cause);
        });
    child.channel->let_overtake(wire::is_bulk);
    child.pulse = pulse_.cover(*child.channel, Name::agent(host));
    tree_.joined(host, *child.channel,
                 [&channel = *child.channel] { return channel.bytes_received(); });
    stop_awaiting();
  }

  void ended(HostId host, const std::string& cause, core::Tree::Retry retry) {
    closing_ ? finish_closing(false) : tree_.failed(host, cause, retry);
  }

  void fail_after(Duration delay, HostId host, const std::string& cause) {
    children_.at(host).verdict =
        context_.loop.after(delay, [this, host, cause] { tree_.failed(host, cause); });
  }

  void finish_closing(bool overdue) {
    if (closed_ && (overdue || !launcher_->busy())) std::exchange(closed_, nullptr)();
  }

  const Context& context_;
  Pulse pulse_;
  std::unique_ptr<Launcher> launcher_;
  std::optional<Lobby> lobby_;
  std::map<HostId, Child> children_;
  std::size_t awaited_ = 0;
  core::Tree tree_;
  bool troubled_ = false;
  bool closing_ = false;
  std::function<void()> closed_;
  Handle patience_;
  Handle exits_;
};

}  // namespace

std::unique_ptr<Feature> make_tree(const Context& context) {
  return std::make_unique<Branches>(context);
}

}  // namespace muster::agent
