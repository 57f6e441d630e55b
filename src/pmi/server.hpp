#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/messaging/messenger.hpp"
#include "pmi/barriers.hpp"
#include "pmi/connection.hpp"
#include "pmi/spawn.hpp"
#include "pmi/store.hpp"
#include "wire/job.hpp"

namespace muster::pmi {

// What a server needs of its host.
class Surroundings {
 public:
  virtual ~Surroundings() = default;
  virtual void send(std::size_t local, Bytes bytes) = 0;
  // The rest throw Error.
  // Ranks make files of this shell pattern, and leave them if they are killed.
  virtual void remove_later(const std::string& pattern) = 0;
  virtual std::string topology_file() = 0;
  virtual std::string job_directory() = 0;
  virtual std::string read_file(const std::string& path) = 0;
};

// Serves PMI-1 and PMI-2 to one job's ranks on one host, from one store. Ranks are named by their
// place in `ranks`. One that breaks the protocol ends the job.
class Server {
 public:
  Server(core::Messenger& messenger, const wire::Launch& launch, const std::vector<Rank>& ranks,
         Surroundings& surroundings);

  void receive(std::size_t local, std::string_view bytes);
  void rank_ended(std::size_t local);
  void ranks_failed(const IdSet& ranks);

 private:
  using Call = Connection::Call;
  using Handler = void (Server::*)(Rank, const Call&);

  Connection& connection(std::size_t local);
  void serve(Rank rank, const Call& call);
  void end_job(Rank rank, std::int64_t code, std::string cause);

  // In server.cpp: a rank's identity and life.
  void enter_phase(Rank rank, wire::Phase phase, const Call& call, Call::Fields fields);
  [[nodiscard]] std::string job_name(JobId job) const;
  [[nodiscard]] std::string universe() const;
  void init(Rank rank, const Call& call);
  void describe(Rank rank, const Call& call);
  void finalize(Rank rank, const Call& call);
  void abort(Rank rank, const Call& call);
  void watch(Rank rank, const Call& call);

  // In server_exchange.cpp: keys, values and barriers.
  [[nodiscard]] std::optional<std::string> value_of(const std::string& key);
  [[nodiscard]] Barriers::Group group_of(Rank rank, const std::string* text) const;
  void put(Rank rank, const Call& call);
  void get(Rank rank, const Call& call);
  void put_on_node(Rank rank, const Call& call);
  void get_on_node(Rank rank, const Call& call);
  void refuse_hopeless_waits();
  void barrier(Rank rank, const Call& call);
  void ring(Rank rank, const Call& call);

  // In server_mpich.cpp: what its requests give away.
  void notice_get(const std::string& key);
  void notice_put(const std::string& value);
  void remove_later(const std::string& pattern);

  // In server_dynamic.cpp: names and spawn.
  void publish(Rank rank, const Call& call);
  void lookup(Rank rank, const Call& call);
  void unpublish(Rank rank, const Call& call);
  void spawn(Rank rank, const Call& call);

  core::Messenger& messenger_;
  const wire::Launch& launch_;
  const std::vector<Rank>& ranks_;
  Surroundings& surroundings_;
  IdSet local_;
  Store store_;
  Barriers barriers_;
  std::map<std::size_t, Connection> connections_;  // Only of ranks that have spoken.
  std::multimap<std::string, Call> awaiting_node_keys_;
  std::map<Rank, SpawnOrder> unfinished_spawns_;
  std::size_t ended_ = 0;
  bool seen_mpich_ = false;
  IdSet watchers_;  // Local ranks that are told of failures.
  Lifetime lifetime_;
};

}  // namespace muster::pmi
