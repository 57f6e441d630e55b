#include "client/session.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "os/cpu_limits.hpp"
#include "os/files.hpp"
#include "os/local_socket.hpp"
#include "os/paths.hpp"
#include "os/self.hpp"

namespace muster::client {

Session::Session(const Options& options, const Environment& environment)
    : launcher(join_launcher(loop, environment, options.launcher_timeout)),
      store(*launcher),
      network(loop, identity().rank, identity().size,
              [this](Rank rank) { return link::Contact::parse(store.card(rank).uri); }),
      post(loop, network, options.early_bytes),
      collectives(post),
      temporary_(os::writable_or(lookup(environment, "TMPDIR").value_or(""), "/tmp")),
      local_peers_(identity().local_peers) {
  std::string interfaces = options.interfaces;
  if (interfaces.empty()) interfaces = lookup(environment, "MUSTER_INTERFACES").value_or("");
  const bool one_host = local_peers_.value_or(IdSet{0}).size() == identity().size;
  if (interfaces.empty() && !one_host) interfaces = "all";
  if (!interfaces.empty()) network.open_ports(interfaces);
  // A rank on a lost host closes no connection, so the launcher's word is the only sign.
  if (!one_host && launcher->watches_for_free()) watch_failures();
  store.swap_cards({os::host_name(), network.contact().uri(), os::allowed_cpus()});
}

Rank Session::rank(int number) const {
  if (static_cast<Rank>(number) < identity().size) return number;
  throw RuntimeError(Errc::invalid_argument,
                     fmt::format("there is no rank {} in a job of {}", number, identity().size));
}

Rank Session::peer(int number) const {
  return static_cast<Rank>(number) < network.numbers() ? number : rank(number);
}

Source Session::source(int number) const { return number == any_source ? Source() : peer(number); }

const IdSet& Session::local_peers() {
  if (local_peers_) return *local_peers_;
  IdSet peers;
  for (Rank rank = 0; rank < identity().size; ++rank) {
    if (store.card(rank).host == store.card(identity().rank).host) peers.insert(rank);
  }
  return local_peers_.emplace(std::move(peers));
}

std::string Session::own_directory() const {
  // Hosts may share the folder, as containers do.
  const std::size_t hash = std::hash<std::string>()(identity().job + '/' + os::host_name());
  return fmt::format("{}/muster-job-{}-{:x}", temporary_, ::geteuid(), hash);
}

const std::string& Session::job_directory() {
  if (!job_directory_.empty()) return job_directory_;
  if (auto kept = launcher->job_directory()) return job_directory_ = std::move(*kept);
  os::make_private_folder(own_directory());
  return job_directory_ = own_directory();
}

void Session::watch_failures() {
  if (watching_) return;
  launcher->watch_failures([this](const IdSet& ranks) { post.ranks_failed(ranks); });
  watching_ = true;
}

void Session::finalize() {
  post.close();
  network.close_door();
  // Each rank looks only once its own door is shut, so the last to leave finds all shut.
  const auto present = [this](Rank rank) {
    return bool(os::connect_local(link::Contact::parse(store.card(rank).uri).socket));
  };
  if (const std::string folder = own_directory();
      ::access(folder.c_str(), F_OK) == 0 && std::ranges::none_of(local_peers(), present)) {
    os::remove_tree(folder);
  }
  launcher->finalize();
}

void Session::abort(int status, const std::string& message) {
  os::remove_tree(own_directory());
  launcher->abort(status, message);
}

}  // namespace muster::client
