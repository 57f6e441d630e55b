#include "agent/features.hpp"
#include "agent/names/server_line.hpp"
#include "agent/names/sharing.hpp"
#include "core/names/name_relay.hpp"
#include "wire/name_server.hpp"

namespace muster::agent {
namespace {

// Holds a job back until the head is content with its name server.
class NamesGate final : public JobHooks {
 public:
  NamesGate(core::Messenger& messenger, JobId job) : messenger_(messenger), job_(job) {}

  void before_start(const std::function<void()>& go) override {
    const auto answered = [this, go](const Result<wire::Done>& result) {
      if (result) return go();
      const bool usage = result.failure().kind == Failure::Kind::invalid;
      messenger_.send(Name::head(),
                      wire::JobFault{.job = job_,
                                     .status = usage ? status::usage : status::internal,
                                     .cause = "has no name server: " + result.failure().message});
    };
    messenger_.request(Name::head(), wire::AwaitNames{}, lifetime_.guard(answered));
  }

 private:
  core::Messenger& messenger_;
  JobId job_;
  Lifetime lifetime_;
};

// On any host.
class NamesFeature : public Feature {
 public:
  explicit NamesFeature(const Context& context) : context_(context) {}

  std::unique_ptr<JobHooks> join(LocalJob& job) override {
    if (context_.pool.names.server.empty() || job.launch.parent) return nullptr;
    return std::make_unique<NamesGate>(context_.messenger, job.launch.job);
  }

 private:
  const Context& context_;
};

// In a head whose pool keeps its names to itself.
class OwnNames final : public Feature {
 public:
  explicit OwnNames(const Context& context)
      : service_(context.messenger, core::Directory::Session::family),
        departures_(context.messenger.on<wire::Departed>(
            [this, &context](Name, const wire::Departed& departed) {
              service_.directory().depart(context.pool_token, departed);
            })) {}

 private:
  core::NameService service_;
  Handle departures_;
};

// In a head whose names are in a server: a standalone one, or the one that sharing launches elect.
class RelayedNames final : public NamesFeature {
 public:
  explicit RelayedNames(const Context& context)
      : NamesFeature(context),
        spec_(context.pool.names),
        sharing_(context.loop, context.pool_token),
        line_(context.loop, patience(),
              {.locate = [this] { return locate(); },
               .opened = [this] { opened(); },
               .dropped = [this] { dropped(); },
               .failed = [this](const Failure& failure) { failed(failure); },
               .busy = [this] { return relay_.busy(); }}),
        relay_(context.messenger, line_.messenger(), context.pool_token, [this] { line_.want(); }),
        gates_(context.messenger.serve<wire::AwaitNames>(
            [this](wire::AwaitNames, const Gate& gate) { admit(gate); })) {}

  void close(const std::function<void()>& closed) override {
    closed_ = true;
    sharing_.leave();
    closed();
  }

 private:
  using Gate = core::Responder<wire::AwaitNames>;

  [[nodiscard]] bool shares() const { return spec_.server.empty(); }
  [[nodiscard]] Duration patience() const {
    return shares() || spec_.wait_for_server ? spec_.wait_limit : Duration{};
  }

  link::Contact locate() {
    if (closed_) throw Error("the launch is over");
    return shares() ? sharing_.find_or_become_server() : locate_server(spec_.server);
  }

  // Unless it is waited for, the server need only be there by the first request.
  void admit(const Gate& gate) {
    if (spec_.wait_for_server && !line_.is_open()) {
      waiting_.push_back(gate);
      return line_.want();
    }
    try {
      if (!line_.is_open()) locate();
      gate.reply({});
    } catch (const Error& error) {
      gate.fail({Failure::Kind::invalid, error.what()});
    }
  }

  void opened() {
    relay_.link_up();
    for (const Gate& gate : std::exchange(waiting_, {})) gate.reply({});
  }

  void dropped() {
    relay_.link_down();
    if (shares() || relay_.busy()) line_.want();
  }

  void failed(const Failure& failure) {
    relay_.link_down();
    relay_.give_up({Failure::Kind::unreachable, "no name server: " + failure.message});
    for (const Gate& gate : std::exchange(waiting_, {})) gate.fail(failure);
  }

  const wire::NamesSpec& spec_;
  Sharing sharing_;
  ServerLine line_;
  core::NameRelay relay_;
  std::vector<Gate> waiting_;
  Handle gates_;
  bool closed_ = false;
};

}  // namespace

std::unique_ptr<Feature> make_names(const Context& context) {
  const wire::NamesSpec& spec = context.pool.names;
  if (!context.is_head()) return std::make_unique<NamesFeature>(context);
  if (spec.share || !spec.server.empty()) return std::make_unique<RelayedNames>(context);
  return std::make_unique<OwnNames>(context);
}

}  // namespace muster::agent
