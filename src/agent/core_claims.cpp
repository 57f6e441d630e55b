// Keeps one user's launches that bind to cores off each other's. A claim is an abstract socket
// named for the CPU, so it needs no daemon and no file, and dies with its owner.
#include <fmt/core.h>

#include "agent/features.hpp"
#include "os/local_socket.hpp"
#include "os/topology.hpp"
#include "plan/claims.hpp"
#include "plan/draw.hpp"

namespace muster::agent {
namespace {

class HeldCores final : public JobHooks {
 public:
  HeldCores(const Context& context, LocalJob& job) {
    IdSet planned;
    for (const plan::Seat& seat : job.seating.seats) planned.insert(seat.cpus);
    if (claim(planned)) return;

    const wire::JobSpec& spec = job.launch.spec;
    const auto topology = std::make_shared<plan::Topology>(os::discover_topology(
        spec.policy.gpus_per_rank > 0 ? plan::Detail::devices : plan::Detail::cpus,
        spec.environment.unpack()));
    const plan::Seating before = job.seating;
    plan::move_to_free_cores(job.seating, spec.policy, *topology,
                             [this](const IdSet& cpus) { return claim(cpus); });
    if (!spec.report_bindings || job.seating == before) return;
    const plan::Host host{.entry = {.name = job.launch.plan.host_names().at(job.node)},
                          .topology = topology};
    context.messenger.send(Name::head(),
                           wire::Notice{job.launch.job, "",
                                        "another launch holds some of those cores, so instead:\n" +
                                            plan::draw_host(host, job.ranks, job.seating)});
  }

 private:
  bool claim(const IdSet& cpus) {
    const std::size_t before = sockets_.size();
    for (const auto cpu : cpus) {
      sockets_.push_back(os::listen_local(fmt::format("cpu/{}", cpu)));
      if (sockets_.back()) continue;
      sockets_.resize(before);
      return false;
    }
    return true;
  }

  std::vector<os::Fd> sockets_;
};

class CoreClaims final : public Feature {
 public:
  explicit CoreClaims(const Context& context) : context_(context) {}

  std::unique_ptr<JobHooks> join(LocalJob& job) override {
    return job.seating.movable ? std::make_unique<HeldCores>(context_, job) : nullptr;
  }

 private:
  const Context& context_;
};

}  // namespace

std::unique_ptr<Feature> make_core_claims(const Context& context) {
  return std::make_unique<CoreClaims>(context);
}

}  // namespace muster::agent
