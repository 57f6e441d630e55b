#pragma once

#include "base/environment.hpp"
#include "wire/job.hpp"

namespace muster::core {

// Takes out what another launcher, or an MPI, told this process about itself: a job that is started
// from inside a rank is a fresh one.
void forget_outer_job(Environment& environment);

// What all of one section's ranks on one node start with.
Environment app_environment(const wire::Launch& launch, std::uint32_t app, plan::Node node,
                            std::size_t local_size);
// What differs from rank to rank.
Environment rank_environment(const wire::Launch& launch, Rank rank, std::size_t local);

}  // namespace muster::core
