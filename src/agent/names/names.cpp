#include "agent/features.hpp"
#include "core/names/name_service.hpp"

namespace muster::agent {
namespace {

// The pool's names are its own, and live in its head.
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

}  // namespace

std::unique_ptr<Feature> make_names(const Context& context) {
  if (!context.is_head()) return std::make_unique<Feature>();
  return std::make_unique<OwnNames>(context);
}

}  // namespace muster::agent
