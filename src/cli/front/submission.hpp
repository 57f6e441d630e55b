#pragma once

#include <memory>

#include "cli/options/launch.hpp"
#include "link/stream.hpp"
#include "wire/client.hpp"

namespace muster::cli {

// Less what an outer job has put in the environment.
Surroundings own_surroundings();
// What a job takes from the process that submits it. The job itself is still to be filled in.
wire::Submit blank_submission();
// Copies of this process's stdin, stdout and stderr, to go with a Submit.
std::shared_ptr<link::Descriptors> own_streams();

}  // namespace muster::cli
