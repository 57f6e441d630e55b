#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/messaging/messenger.hpp"
#include "core/names/directory.hpp"

namespace muster::core {

// In a head whose names live in a server: passes its pool's requests on. It keeps a copy of the
// pool's names, so that neither they nor a request are lost when the server changes.
class NameRelay {
 public:
  // `outer` is the messenger whose parent is the server. `wanted` asks for a link to it, and is
  // called with every request.
  NameRelay(Messenger& head, Messenger& outer, std::string pool, std::function<void()> wanted);

  void link_up();
  // Requests are kept for the next link, unless they are given up.
  void link_down();
  void give_up(const Failure& failure);
  [[nodiscard]] bool busy() const { return !errands_.empty(); }

 private:
  struct Errand {
    std::function<void()> send;
    std::function<void(const Failure&)> fail;
  };

  template <class Request>
  void pass_on(Request request, const auto& done);
  template <class Request>
  void relay(auto succeeded);

  Messenger& head_;
  Messenger& outer_;
  std::string pool_;
  std::function<void()> wanted_;
  Directory copy_;
  std::vector<wire::Publication> inherited_;
  std::map<std::uint64_t, Errand> errands_;  // Oldest first.
  std::uint64_t last_errand_ = 0;
  bool up_ = false;
  std::uint64_t losses_ = 0;
  std::vector<Handle> handlers_;
  Lifetime lifetime_;
};

}  // namespace muster::core
