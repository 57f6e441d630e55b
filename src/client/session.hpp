#pragma once

#include <muster/muster.hpp>

#include "client/collectives.hpp"
#include "client/launcher.hpp"
#include "client/post.hpp"
#include "client/store.hpp"

namespace muster::client {

// All that is behind a Runtime.
class Session {
 public:
  Session(const Options& options, const Environment& environment);

  [[nodiscard]] const Identity& identity() const { return launcher->identity(); }
  // These check a caller's number. A peer is a rank, or a process of another job.
  [[nodiscard]] Rank rank(int number) const;
  [[nodiscard]] Rank peer(int number) const;
  [[nodiscard]] Source source(int number) const;

  const IdSet& local_peers();
  const std::string& job_directory();
  void watch_failures();
  void finalize();
  void abort(int status, const std::string& message);

  os::Loop loop;
  std::unique_ptr<Launcher> launcher;
  Store store;
  Network network;
  Post post;
  Collectives collectives;

 private:
  [[nodiscard]] std::string own_directory() const;

  std::string temporary_;
  std::optional<IdSet> local_peers_;
  std::string job_directory_;
  bool watching_ = false;
};

}  // namespace muster::client
