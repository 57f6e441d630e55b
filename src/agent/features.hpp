#pragma once

#include <memory>

#include "agent/feature.hpp"

// Every feature, in the order in which their hooks run. `context` outlives them.
namespace muster::agent {

std::unique_ptr<Feature> make_tree(const Context& context);
std::unique_ptr<Feature> make_shipping(const Context& context);
std::unique_ptr<Feature> make_names(const Context& context);
std::unique_ptr<Feature> make_core_claims(const Context& context);
std::unique_ptr<Feature> make_pmi(const Context& context);
std::unique_ptr<Feature> make_pmix(const Context& context);
std::unique_ptr<Feature> make_tuning(const Context& context);

}  // namespace muster::agent
