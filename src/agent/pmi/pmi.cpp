#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>

#include "agent/features.hpp"
#include "agent/tuning/topology_file.hpp"
#include "os/files.hpp"
#include "pmi/server.hpp"

namespace muster::agent {
namespace {

// Gives each rank a socket, and carries bytes between those and a server.
class PmiJob final : public JobHooks, pmi::Surroundings {
 public:
  PmiJob(const Context& context, const LocalJob& job, int descriptor)
      : context_(context), job_(job), descriptor_(descriptor), sockets_(job.ranks.size()) {}

  void prepare_app(std::uint32_t /*app*/, const std::string& /*program*/,
                   Environment& environment) override {
    environment["PMI_FD"] = std::to_string(descriptor_);
    environment["PMI_SIZE"] = std::to_string(job_.launch.plan.size());
    if (job_.launch.parent) environment["PMI_SPAWNED"] = "1";
    // MPICH picks the network interface that has this name's address.
    if (job_.launch.plan.node_count() > 1) {
      environment["PMI_HOSTNAME"] = job_.launch.plan.host_names()[job_.node];
    }
    // MPICH 5 refuses to guess when PMIx is on offer too.
    environment.try_emplace("MPIR_CVAR_PMI_VERSION", "1");
  }

  void prepare_rank(std::size_t local, os::Command& command) override {
    Socket& socket = sockets_[local];
    std::tie(socket.ours, socket.theirs) = os::make_socket_pair();
    command.descriptors.push_back({socket.theirs.get(), descriptor_});
    command.environment["PMI_RANK"] = std::to_string(job_.ranks[local]);
  }

  void rank_started(std::size_t local) override {
    sockets_[local].theirs.close();
    if (sockets_[local].ours) listen(local);
  }

  void rank_ended(std::size_t local) override {
    Socket& socket = sockets_[local];
    // What the rank left running may write on, so stop once its own words must have been read.
    constexpr int most_reads = 64;
    for (int reads = 0; reads < most_reads && socket.ours; ++reads) {
      if (!read(local)) break;
    }
    socket.close();
    server_ ? server_->rank_ended(local) : ended_unheard_.push_back(local);
  }

  void ranks_failed(const wire::RanksFailed& failed) override {
    if (failed.job == job_.launch.job) server().ranks_failed(failed.ranks);
  }

 private:
  struct Socket {
    os::Fd ours;  // Blocking, to save a system call for each rank; every use says not to wait.
    os::Fd theirs;
    Bytes unsent;
    Handle watch;

    void close() {
      watch.reset();
      ours.close();
    }
  };

  // Most programs never speak PMI, so it is made when one does.
  pmi::Server& server() {
    if (!server_) {
      server_.emplace(context_.messenger, job_.launch, job_.ranks,
                      static_cast<Surroundings&>(*this));
      for (const std::size_t local : std::exchange(ended_unheard_, {})) server_->rank_ended(local);
    }
    return *server_;
  }

  void listen(std::size_t local) {
    Socket& socket = sockets_[local];
    socket.watch.reset();
    socket.watch = context_.loop.when_readable(socket.ours.get(), [this, local] { read(local); });
  }

  bool read(std::size_t local) {
    std::array<char, 16384> buffer;  // NOLINT(*-member-init): filled by recv.
    const auto count =
        ::recv(sockets_[local].ours.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count > 0) {
      server().receive(local, {buffer.data(), static_cast<std::size_t>(count)});
    } else if (count == 0 || errno != EAGAIN) {
      sockets_[local].close();
    }
    return count > 0;
  }

  // A rank that doesn't read its answers gets no more requests read.
  void send(std::size_t local, Bytes bytes) override {
    Socket& socket = sockets_[local];
    if (!socket.ours) return;
    const bool stalled = !socket.unsent.empty();
    socket.unsent += bytes;
    if (stalled || flush(socket)) return;
    socket.watch = context_.loop.when_writable(socket.ours.get(), [this, local] {
      if (flush(sockets_[local])) listen(local);
    });
  }

  static bool flush(Socket& socket) {
    const auto count = ::send(socket.ours.get(), socket.unsent.data(), socket.unsent.size(),
                              MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      socket.unsent.erase(0, count);
    } else if (errno != EAGAIN) {
      socket.unsent.clear();
    }
    return socket.unsent.empty();
  }

  void remove_later(const std::string& pattern) override {
    context_.folders.remove_with(job_.launch.job, pattern);
  }
  std::string topology_file() override { return make_topology_file(context_.folders); }
  std::string job_directory() override {
    return context_.folders.make(Folders::In::temporary, job_.launch.job);
  }
  std::string read_file(const std::string& path) override { return os::read_file(path); }

  const Context& context_;
  const LocalJob& job_;
  int descriptor_;
  std::vector<Socket> sockets_;
  std::vector<std::size_t> ended_unheard_;  // Before there was a server.
  std::optional<pmi::Server> server_;
};

class PmiFeature final : public Feature {
 public:
  explicit PmiFeature(const Context& context) : context_(context) {}

  std::unique_ptr<JobHooks> join(LocalJob& job) override {
    if (job.launch.spec.personality == wire::Personality::ompi) return nullptr;
    if (!reserved_) reserve();
    return std::make_unique<PmiJob>(context_, job, reserved_.get());
  }

 private:
  // Scripts use 3 to 9, and shells a few from 10 up. A number that is free here is not one that the
  // caller passed down, and holding it keeps it apart from all else that ranks are given.
  void reserve() {
    constexpr int lowest = 19;
    const os::Fd anything(os::check(::eventfd(0, EFD_CLOEXEC), "eventfd"));
    reserved_ = os::Fd(os::check(::fcntl(anything.get(), F_DUPFD_CLOEXEC, lowest),
                                 "cannot get a descriptor for PMI_FD"));
  }

  const Context& context_;
  os::Fd reserved_;
};

}  // namespace

std::unique_ptr<Feature> make_pmi(const Context& context) {
  return std::make_unique<PmiFeature>(context);
}

}  // namespace muster::agent
