#include "agent/features.hpp"

namespace muster::agent {

std::unique_ptr<Feature> make_tree(const Context& /*context*/) {
  return std::make_unique<Feature>();
}

}  // namespace muster::agent
