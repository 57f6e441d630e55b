#pragma once

#include <functional>
#include <memory>
#include <muster/muster.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.hpp"
#include "base/id_set.hpp"
#include "base/ids.hpp"
#include "os/loop.hpp"

namespace muster::client {

// What a launcher tells a rank at the start.
struct Identity {
  std::string launcher;
  std::string job;  // Differs from that of any other job that runs on this host.
  Rank rank = 0;
  Rank size = 1;
  Rank universe = 1;
  std::uint32_t app = 0;
  bool spawned = false;
  // Not every launcher knows these.
  std::optional<std::uint32_t> node_rank;
  std::optional<IdSet> local_peers;
  std::optional<IdSet> leaders;  // The first rank of each host.
};

// Whatever started this process. Calls wait for its answer, and throw RuntimeError.
class Launcher {
 public:
  using Failed = std::function<void(const IdSet& ranks)>;

  virtual ~Launcher() = default;

  [[nodiscard]] const Identity& identity() const { return identity_; }
  // A folder for the job's ranks on this host, if the launcher keeps and removes one.
  virtual std::optional<std::string> job_directory() { return std::nullopt; }

  // A key is a short word, and is put once. get() is only for what was put before a fence.
  [[nodiscard]] virtual std::size_t longest_value() const = 0;
  virtual void put(const std::string& key, std::string_view value) = 0;
  virtual void fence() = 0;
  virtual Bytes get(Rank rank, const std::string& key) = 0;

  // Names and values are single words. Unless overridden, these throw Errc::unsupported.
  virtual void publish(const std::string& name, const std::string& value);
  virtual std::optional<std::string> lookup(const std::string& name);
  virtual void unpublish(const std::string& name);
  virtual void spawn(const std::vector<std::string>& command, int count);
  // `failed` is called from the loop, or within any call here. A rank may be told of twice.
  virtual void watch_failures(Failed failed);
  // Whether watching leaves the rest of the process as it is.
  [[nodiscard]] virtual bool watches_for_free() const { return false; }

  virtual void finalize() {}
  // Returns once the launcher knows. Any thread may call it.
  virtual void abort(int /*status*/, const std::string& /*message*/) {}

 protected:
  [[noreturn]] void refuse(std::string_view service) const;

  Identity identity_;
};

// Joins the job that the environment shows, or makes a job of one if it shows none.
std::unique_ptr<Launcher> join_launcher(os::Loop& loop, const Environment& environment,
                                        std::chrono::seconds patience);

// PMI-1 on an inherited socket: Muster, Hydra, and Slurm's pmi2 plug-in.
std::unique_ptr<Launcher> join_pmi(os::Loop& loop, int socket, const Environment& environment,
                                   std::chrono::seconds patience);
// PMIx, through the libpmix that is loaded now: Open MPI's launchers, and Slurm's pmix plug-in.
std::unique_ptr<Launcher> join_pmix(os::Loop& loop, const Environment& environment,
                                    std::chrono::seconds patience);

}  // namespace muster::client
