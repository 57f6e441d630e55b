// libmuster: who am I, who is near me, swap addresses, wait for everyone; under any launcher.
//
//   muster::Runtime job;
//   const auto addresses = job.allgather(my_address);
//
// Every failure is a RuntimeError. A Runtime, and all that comes from it, belongs to one thread at
// a time. The library has no thread of its own: messages move, and handlers run, inside its calls.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace muster {

namespace client {
class Session;
struct Awaited;
}  // namespace client

#pragma GCC visibility push(default)

using Bytes = std::string;                                 // Any bytes, not only text.
using Timeout = std::optional<std::chrono::microseconds>;  // Nothing: no limit.

inline constexpr int any_source = -1;

enum class Errc {
  invalid_argument,  // A rank out of range, a negative tag, collectives that don't match.
  not_found,         // No such key or name.
  exists,            // The name is taken.
  peer_gone,         // The peer has exited, failed or cannot be reached; see peer().
  timeout,
  overflow,     // What is awaited lies behind more early messages than may be held.
  unsupported,  // By this launcher, or over these transports.
  finalized,    // Use after finalize(), or after a move.
  launcher,     // The launcher cannot be reached, or refused.
  system,       // Out of descriptors, no OpenSSL, and the like.
};

class RuntimeError : public std::runtime_error {
 public:
  RuntimeError(Errc code, const std::string& what, std::optional<int> peer = std::nullopt);
  ~RuntimeError() override;
  [[nodiscard]] Errc code() const noexcept { return code_; }
  // The peer that is to blame, if there is one.
  [[nodiscard]] std::optional<int> peer() const noexcept { return peer_; }

 private:
  Errc code_;
  std::optional<int> peer_;
};

// The smallest part of a machine that holds all the CPUs of two ranks. Nearer compares lower.
enum class Locality { core, cache, numa, package, host, remote };

struct Message {
  int source = 0;
  int tag = 0;
  Bytes data;
};

struct TransportInfo {
  std::string name;
  int priority = 0;  // Of those that reach a peer, the highest is used.
  std::string summary;
};

struct Options {
  // Where to take TCP connections: interface names, addresses and subnets, with commas between.
  // Empty: $MUSTER_INTERFACES, or else all if the job spans hosts, and none if it doesn't.
  std::string interfaces;
  // Past this many bytes of messages that nobody has asked for, their senders are made to wait.
  std::size_t early_bytes = std::size_t{64} << 20;
  // For each answer of the launcher, such as that all ranks have started.
  std::chrono::seconds launcher_timeout{600};
};

// One message that is being waited for. Destroying this cancels the receive.
class [[nodiscard]] Receive {
 public:
  // Whether it has come. Like wait(), throws once it never can.
  bool ready();
  Message wait(Timeout timeout = {});
  // False if it is too late: the message has come, and wait() gives it.
  bool cancel();

 private:
  friend class Runtime;
  Receive() = default;
  std::weak_ptr<client::Session> session_;
  std::shared_ptr<client::Awaited> awaited_;
};

// Keeps a handler in place until it is cancelled or destroyed, which the handler itself may do.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  void cancel() noexcept { handler_.reset(); }

 private:
  friend class Runtime;
  std::shared_ptr<void> handler_;
};

// A way to send over chosen transports. The messages are received like any others, and in order.
class Conduit {
 public:
  void send(int to, int tag, Bytes data);
  std::chrono::microseconds ping(int peer, Timeout timeout = std::chrono::seconds(10));
  void close() noexcept { session_.reset(); }

 private:
  friend class Runtime;
  Conduit() = default;
  std::weak_ptr<client::Session> session_;
  bool local_ = true;
  bool tcp_ = true;
};

// This process's part in its job. Every rank makes one, once; the constructor waits for them all.
class Runtime {
 public:
  explicit Runtime(const Options& options = {});
  Runtime(Runtime&&) noexcept = default;
  Runtime& operator=(Runtime&&) = delete;
  ~Runtime();  // Finalizes, and ignores errors.

  // Sees that what was sent has left, and leaves the job. It is no barrier.
  void finalize();
  // Writes the message to stderr and ends the job. A status outside 1 to 255 becomes 1. Any thread
  // may call it.
  [[noreturn]] void abort(int status, std::string_view message) const noexcept;

  // Who and where.

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;
  [[nodiscard]] int universe_size() const;  // At least size().
  [[nodiscard]] int app_number() const;
  [[nodiscard]] int local_rank() const;  // Among this job's ranks on this host.
  [[nodiscard]] int node_rank() const;   // Among all the launcher's ranks on this host.
  [[nodiscard]] bool spawned() const;
  [[nodiscard]] std::string launcher() const;  // "Muster", "Hydra", "PMIx", "none", ...
  [[nodiscard]] std::string host(int rank) const;
  [[nodiscard]] std::vector<std::string> hosts() const;  // In the order of their first ranks.
  [[nodiscard]] std::vector<int> local_peers() const;    // With this rank, in order.
  [[nodiscard]] Locality locality(int rank) const;
  [[nodiscard]] std::vector<int> binding() const;  // The CPUs that this rank started on.
  // Scratch folders on this host, made when asked for and removed when the job ends.
  [[nodiscard]] std::filesystem::path job_directory() const;
  [[nodiscard]] std::filesystem::path rank_directory() const;

  // Exchange. All who take part in collectives call them in the same order; a subset is the same
  // list of ranks at each of its members.

  // Other ranks see the value after the next barrier.
  void put(std::string_view key, Bytes value);
  [[nodiscard]] Bytes get(int rank, std::string_view key) const;
  void barrier();
  // The root's value; the others' are ignored.
  Bytes broadcast(int root, Bytes value = {});
  Bytes broadcast(int root, Bytes value, const std::vector<int>& subset);
  // Everyone's value, by rank or in the subset's order.
  std::vector<Bytes> allgather(Bytes value);
  std::vector<Bytes> allgather(Bytes value, const std::vector<int>& subset);

  // Messages. Tags are not negative.

  // Never waits for the peer: what cannot leave yet does during later calls.
  void send(int to, int tag, Bytes data);
  // Several buffers as one message.
  void send(int to, int tag, std::span<const std::string_view> pieces);
  void send(int to, int tag, std::initializer_list<std::string_view> pieces) {
    send(to, tag, std::span(pieces.begin(), pieces.size()));
  }
  // The same without a copy. The buffers must stay as they are until flush() has returned, the peer
  // is known to have the message, or this is finalized.
  void send_in_place(int to, int tag, std::span<const std::string_view> pieces);
  void send_in_place(int to, int tag, std::initializer_list<std::string_view> pieces) {
    send_in_place(to, tag, std::span(pieces.begin(), pieces.size()));
  }
  // Waits until all that was sent has left this process.
  void flush(Timeout timeout = {});
  Message receive(int from, int tag, Timeout timeout = {});
  Receive start_receive(int from, int tag);
  // A persistent receive. It gets the messages that no one-shot receive is waiting for.
  Subscription on_message(int from, int tag, std::function<void(Message)> handler);
  // Drops the messages from a peer that nobody has asked for.
  void discard(int peer);
  // Moves messages and runs handlers, without waiting.
  void poll();
  // The same, until `done` says so. False if the time ran out first.
  bool wait_until(const std::function<bool()>& done, Timeout timeout = {});
  // The time of a round trip. The peer answers when it is next in a call that waits or polls.
  std::chrono::microseconds ping(int peer, Timeout timeout = std::chrono::seconds(10));

  // A rank's URI. It lets its holder send to that rank, so treat it as a secret.
  [[nodiscard]] std::string contact(int rank) const;
  // Reaches a process of another job. The result, which is at least size(), stands for that process
  // in send, receive and ping; so does Message::source at the other end.
  int connect(std::string_view uri, Timeout timeout = std::chrono::seconds(10));
  static std::vector<TransportInfo> transports();
  // Over only the included transports, or over all but the excluded ones.
  struct ConduitOptions {
    std::vector<std::string> include{};
    std::vector<std::string> exclude{};
  };
  [[nodiscard]] Conduit open_conduit(const ConduitOptions& options);

  // What only some launchers offer. The others throw Errc::unsupported.

  void publish(std::string_view name, std::string_view value);
  [[nodiscard]] Bytes lookup(std::string_view name) const;
  void unpublish(std::string_view name);
  // Starts a new job of `count` ranks.
  void spawn(const std::vector<std::string>& command, int count);
  // Tells of each rank that fails, if the launcher was asked to go on after a failure.
  Subscription on_failure(std::function<void(int rank)> handler);

 private:
  std::shared_ptr<client::Session> session_;
};

// A number, or a plain struct, as bytes and back.
template <class T>
  requires std::is_trivially_copyable_v<T>
Bytes to_bytes(const T& value) {
  return Bytes(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
  requires std::is_trivially_copyable_v<T>
T from_bytes(std::string_view bytes) {
  if (bytes.size() != sizeof(T)) {
    throw RuntimeError(Errc::invalid_argument, "got " + std::to_string(bytes.size()) +
                                                   " bytes for a value of " +
                                                   std::to_string(sizeof(T)));
  }
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

#pragma GCC visibility pop

}  // namespace muster
