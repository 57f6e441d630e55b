#pragma once

#include <memory>
#include <utility>

namespace muster {

// A member for objects whose callbacks may outlive them.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;
  ~Lifetime() = default;

  [[nodiscard]] std::weak_ptr<void> watch() const { return alive_; }

  // The callback, made to do nothing once this is destroyed.
  [[nodiscard]] auto guard(auto callback) const {
    return [alive = watch(), callback = std::move(callback)](auto&&... arguments) mutable {
      if (!alive.expired()) callback(std::forward<decltype(arguments)>(arguments)...);
    };
  }

 private:
  std::shared_ptr<void> alive_ = std::make_shared<char>();
};

}  // namespace muster
