#pragma once

#include "pmix/library.hpp"
#include "wire/pmix.hpp"

namespace muster::pmix {

// Tells libpmix all that ranks may ask about a job. The job has ranks here if `node` is given; only
// then are the seating and the folder read. Throws Error.
void register_job(Library& library, const wire::Enrol& job, std::optional<plan::Node> node);

// The names of the job's process sets, with their ranks.
std::map<std::string, IdSet> process_sets(const wire::Launch& launch);

}  // namespace muster::pmix
