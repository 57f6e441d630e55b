#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "agent/tree/greeting.hpp"
#include "agent/tree/launcher.hpp"
#include "agent/tree/login.hpp"
#include "base/text.hpp"
#include "os/fd.hpp"
#include "os/self.hpp"

namespace muster::agent {
namespace {

using Retry = core::Tree::Retry;

// ssh would take a leading dash for an option, and may paste the name into a ProxyCommand.
bool is_plain_name(std::string_view name) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("._-:%@+").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  return !name.starts_with('-') && std::ranges::all_of(name, plain);
}

// A name that is not known yet, as in a pod that has just started, or an sshd at its MaxStartups.
Retry may_pass(const std::string& message) {
  const bool passing = message.find("Could not resolve hostname") != std::string::npos ||
                       message.find("_exchange_identification") != std::string::npos;
  return passing ? Retry::yes : Retry::no;
}

class ShellLauncher final : public Launcher {
 public:
  ShellLauncher(const Context& context, Events events)
      : context_(context),
        events_(std::move(events)),
        forks_(context.pool.start.starter == wire::StartSpec::Starter::fork) {
    const Environment environment = os::current_environment();
    base_.shared_environment = os::share(environment);
    if (forks_) {
      base_.path = os::executable_path();
      base_.argv = {base_.path, "--as-agent", greeting::edition()};
      return;
    }
    base_.argv = context.pool.start.shell;
    try {
      base_.path = os::find_program(base_.argv.at(0), environment, "");
    } catch (const Error& error) {
      throw Error(std::string("there is no remote shell to reach it with: ") + error.what());
    }
    if (base_.path.ends_with("/ssh")) {
      base_.argv.insert(base_.argv.begin() + 1, "-x");  // A later -X overrules it.
      // After the user's options, since ssh keeps the first value that it is given. An inner agent
      // gives up early, as the head will try again.
      base_.argv.insert(base_.argv.end(),
                        {"-T", context.is_head() ? "-oConnectTimeout=7" : "-oConnectTimeout=2"});
    }
  }

  void start(const Targets& targets, wire::Welcome welcome) override {
    constexpr std::size_t batch = 64;
    std::vector<HostId> hosts;
    for (const auto& [host, entry] : targets) {
      welcome.host = host;
      hosts_[host] = {.address = entry.user.empty() ? entry.name : entry.user + "@" + entry.name,
                      .welcome = welcome};
      hosts.push_back(host);
      if (hosts.size() == batch) log_in(std::exchange(hosts, {}));
    }
    log_in(hosts);
  }

  void drop(HostId host) override { hosts_.erase(host); }
  void withdraw(HostId id) override {
    const auto host = hosts_.find(id);
    if (host == hosts_.end()) return;
    host->second.send = true;  // So that it is not tried again.
    host->second.lifeline.reset();
    if (!host->second.login || !host->second.login->hang_up()) hosts_.erase(host);
  }
  [[nodiscard]] bool busy() const override { return !hosts_.empty(); }

 private:
  struct Host {
    std::string address;
    wire::Welcome welcome;
    bool send = false;  // The Muster that it has did not start.
    std::unique_ptr<Login> login;
    std::unique_ptr<link::Stream> lifeline;  // Of an agent that calls back instead.
    Handle refusal;
  };

  void log_in(const std::vector<HostId>& ids) {
    std::vector<HostId> ready;
    std::vector<os::Command> commands;
    for (const HostId id : ids) {
      try {
        commands.push_back(prepare(id));
        ready.push_back(id);
      } catch (const Error& error) {
        refuse(id, error.what());
      }
    }
    auto started = context_.children.start_all(commands);
    for (std::size_t index = 0; index < ready.size(); ++index) {
      if (started[index].child) {
        hosts_.at(ready[index]).login->started(std::move(started[index].child));
      } else {
        refuse(ready[index], fmt::format("cannot start {}: {}", base_.path,
                                         os::error_text(started[index].spawned.error)));
      }
    }
  }

  os::Command prepare(HostId id) {
    Host& host = hosts_.at(id);
    os::Command command = base_;
    if (forks_) {
      command.environment[greeting::welcome_variable] = greeting::pack(host.welcome);
    } else if (is_plain_name(host.address)) {
      command.argv.insert(command.argv.end(), {host.address, "/bin/sh"});
    } else {
      throw Error("that is not a host name");
    }
    host.login = std::make_unique<Login>(
        context_.loop, command, forks_ ? "" : Login::script(host.welcome, host.send),
        Login::Events{.running = [this, id](auto stream) { running(id, std::move(stream)); },
                      .ended = [this, id](auto stage, const auto& exit,
                                          const auto& words) { ended(id, stage, exit, words); }});
    return command;
  }

  void refuse(HostId id, const std::string& cause) {
    Host& host = hosts_.at(id);
    host.login.reset();
    host.refusal = context_.loop.after({}, [this, id, cause] { finish(id, cause, Retry::no); });
  }

  void running(HostId id, std::unique_ptr<link::Stream> stream) {
    Host& host = hosts_.at(id);
    if (host.welcome.contact.empty()) return events_.connected(id, std::move(stream));
    host.lifeline = std::move(stream);
  }

  void ended(HostId id, Login::Stage stage, const os::Exit& exit, const std::string& words) {
    const std::string why =
        words.empty() ? base_.argv[0] + " " + describe_exit(exit.code, exit.signal) : words;
    if (stage == Login::Stage::connecting) return finish(id, why, may_pass(words));
    if (stage == Login::Stage::running) return finish(id, why, Retry::no);
    if (stage == Login::Stage::in_shell && !std::exchange(hosts_.at(id).send, true)) {
      return log_in({id});
    }
    finish(id, "it has no Muster " MUSTER_VERSION ", and could not be sent this one: " + why,
           Retry::no);
  }

  void finish(HostId id, const std::string& cause, Retry retry) {
    hosts_.erase(id);
    events_.ended(id, cause, retry);
  }

  const Context& context_;
  Events events_;
  bool forks_;
  os::Command base_;
  std::map<HostId, Host> hosts_;
};

}  // namespace

std::unique_ptr<Launcher> make_shell_launcher(const Context& context, Launcher::Events events) {
  return std::make_unique<ShellLauncher>(context, std::move(events));
}

}  // namespace muster::agent
