#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/error.hpp"
#include "plan/claims.hpp"
#include "plan/host_list.hpp"
#include "unit/plan/machines.hpp"

namespace muster::plan {
namespace {

std::uint32_t from_to(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

std::string one_of(const std::vector<std::string>& choices) { return *rc::gen::elementOf(choices); }

// Some have lost a few CPUs to a cpuset.
std::vector<Host> any_hosts() {
  std::vector<Host> hosts;
  for (HostId id = 0, count = from_to(1, 4); id < count; ++id) {
    const Topology whole = machine(from_to(1, 3), from_to(1, 5), from_to(1, 2), from_to(1, 3));
    IdSet allowed = whole.cpus;
    for (auto holes = from_to(0, 3); holes > 0 && allowed.size() > 1; --holes) {
      allowed.erase(from_to(0, whole.cpus.back()));
    }
    hosts.push_back(
        {id, {"n" + std::to_string(id)}, std::make_shared<Topology>(whole.within(allowed))});
    if (from_to(0, 3) == 0) hosts.back().entry.slots = from_to(1, 8);
    if (from_to(0, 5) == 0) hosts.back().entry.max_slots = from_to(8, 10);
  }
  return hosts;
}

Policy any_policy(const std::vector<std::string>& bindings) {
  const std::string map_by = one_of({"slot", "node", "package", "numa", "core", "hwthread",
                                     "package:span", "ppr:2:package", "ppr:3:node"}) +
                             one_of({"", "", "", ":PE=2", ":HWTCPUS"});
  const std::string bind_to = one_of(bindings);
  const std::string rank_by = one_of({"", "", "slot", "node", "core", "fill", "package:span"});
  RC_LOG() << map_by << ' ' << bind_to << ' ' << rank_by << '\n';
  Policy policy = policy_of(map_by, bind_to, rank_by);
  if (from_to(0, 4) == 0) policy.gpus_per_rank = 1;
  return policy;
}

Plan placed(const std::vector<App>& apps, const Policy& policy, const std::vector<Host>& hosts) {
  try {
    return place(apps, policy, hosts);
  } catch (const UsageError&) {
    RC_DISCARD("it doesn't fit");
  }
}

bool overlap(const Seating& seating, IdSet Seat::* part, IdSet seen = {}) {
  for (const Seat& seat : seating.seats) {
    if (seen.intersects(seat.*part)) return true;
    seen.insert(seat.*part);
  }
  return false;
}

// Tries a thousand cases, leaving out those that are discarded.
void holds(void (*property)()) {
  constexpr int cases_each = 10;
  EXPECT_TRUE(rc::check([&] {
    for (int round = 0; round < cases_each; ++round) {
      try {
        property();
      } catch (const rc::detail::CaseResult& result) {
        if (result.type != rc::detail::CaseResult::Type::Discard) throw;
      }
    }
  }));
}

TEST(Property, EveryRankIsPlacedOnceInsideWhatIsAllowed) {
  holds([] {
    const auto hosts = any_hosts();
    const Policy policy = any_policy({"", "none", "core", "hwthread", "package", "core:2", "rr"});
    const std::vector<App> apps{{.count = from_to(1, 8)}, {.count = from_to(1, 4)}};
    const Plan plan = placed(apps, policy, hosts);
    RC_ASSERT(plan.size() == apps[0].count.value_or(0) + apps[1].count.value_or(0));
    IdSet seen;
    for (Node node = 0; node < plan.node_count(); ++node) {
      const Host& host = hosts[plan.host_of(node)];
      const Seating& seating = plan.seating_of(node);
      RC_ASSERT(seating.seats.size() == plan.ranks_on(node).size());
      RC_ASSERT(seating.seats.size() <= host.entry.max_slots.value_or(plan.size()));
      RC_ASSERT(!overlap(seating, &Seat::gpus));
      for (const Rank rank : plan.ranks_on(node)) {
        RC_ASSERT(!seen.contains(rank) && plan.node_of(rank) == node);
        seen.insert(rank);
      }
      for (const Seat& seat : seating.seats) {
        RC_ASSERT(host.topology->cpus.contains(seat.cpus));
        RC_ASSERT(seat.gpus.size() == policy.gpus_per_rank);
      }
    }
    RC_ASSERT(seen == IdSet::span(0, plan.size()));
  });
}

TEST(Property, RanksShareNoCpuUnlessAsked) {
  holds([] {
    const auto hosts = any_hosts();
    Policy policy = any_policy({"", "core:no-overload", "hwthread:no-overload"});
    // Mapping by a larger object asks for binding to all of it.
    if (policy.binding.to == Binding::To::automatic && policy.cpus_per_rank == 0 &&
        policy.mapping.level > policy.unit()) {
      policy.mapping = {};
    }
    // So does binding to cores, where hardware threads are what is counted.
    RC_PRE(policy.binding.to == Binding::To::automatic || policy.binding.level == policy.unit());
    for (const Seating& seating : placed(job_of(from_to(1, 12)), policy, hosts).seatings) {
      RC_ASSERT(!overlap(seating, &Seat::cpus));
    }
  });
}

TEST(Property, TheDefaultSharesAreEqual) {
  holds([] {
    const Topology topology = machine(from_to(1, 4), from_to(1, 9), from_to(1, 2));
    const auto count = from_to(1, topology.cpus.back() + 1);
    const Seating seating = place(job_of(count), {}, hosts_like(topology)).seating_of(0);
    for (const Seat& seat : seating.seats) {
      RC_ASSERT(seat.cpus.size() == seating.seats[0].cpus.size());
      RC_ASSERT(count == 1 || !seat.cpus.empty());
    }
  });
}

TEST(Property, APoolsJobsShareNoCoreOrGpu) {
  holds([] {
    auto hosts = any_hosts();
    for (Host& host : hosts) host.entry.slots.reset();
    for (int job = 0; job < 4; ++job) {
      Policy policy =
          policy_of(one_of({"slot", "node", "package", "slot:PE=2"}), one_of({"", "core"}));
      policy.gpus_per_rank = from_to(0, 1);
      const auto apps = job_of(from_to(1, 3));
      std::optional<Plan> plan;
      try {
        plan = fit(apps, policy, hosts);
      } catch (const UsageError&) {
        continue;
      }
      for (Node node = 0; plan && node < plan->node_count(); ++node) {
        Host& host = hosts[plan->host_of(node)];
        RC_ASSERT(!overlap(plan->seating_of(node), &Seat::cpus, host.busy_cpus));
        RC_ASSERT(!overlap(plan->seating_of(node), &Seat::gpus, host.busy_gpus));
        for (const Seat& seat : plan->seating_of(node).seats) {
          RC_ASSERT(!seat.cpus.empty());
          ++host.busy_slots;
          host.busy_cpus.insert(seat.cpus);
          host.busy_gpus.insert(seat.gpus);
        }
      }
    }
  });
}

TEST(Property, MovedRanksKeepTheirSizeAndStayApart) {
  holds([] {
    const std::vector<Host> hosts{any_hosts().front()};
    const Topology& topology = *hosts[0].topology;
    const Policy policy = any_policy({"core:no-overload"});
    Seating seating = placed(job_of(from_to(1, 4)), policy, hosts).seating_of(0);
    RC_PRE(seating.movable);
    const IdSet taken = IdSet::span(from_to(0, 4), from_to(1, 9));
    move_to_free_cores(seating, policy, topology,
                       [&](const IdSet& cpus) { return !cpus.intersects(taken); });
    RC_ASSERT(!overlap(seating, &Seat::cpus));
    for (const Seat& seat : seating.seats) {
      RC_ASSERT(!seat.cpus.empty() && topology.cpus.contains(seat.cpus));
    }
  });
}

TEST(Property, ACompressedListExpandsToItsNames) {
  holds([] {
    std::vector<std::string> names(from_to(1, 8));
    for (std::string& name : names) {
      name = one_of({"n", "n0", "10.0.0.", "r1n"}) + std::to_string(from_to(7, 12)) +
             one_of({"", "", ".x"});
    }
    RC_ASSERT(expand_hosts(compress_hosts({names.begin(), names.end()})) == names);
  });
}

}  // namespace
}  // namespace muster::plan
