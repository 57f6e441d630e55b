#pragma once

#include <memory>

#include "agent/feature.hpp"

// The caller's environment travels to every host, apart from what describes the caller's own.
namespace muster::agent {

// This process's CUDA_VISIBLE_DEVICES and the like. An agent needs them to look for GPUs.
Environment gpu_choice();

// Gives ranks their own host's values. Null if the job needs no such thing here.
std::unique_ptr<JobHooks> localize_environment(const Context& context, const LocalJob& job);

}  // namespace muster::agent
