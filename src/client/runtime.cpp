// The public classes: they check their arguments, and hand over to the session's parts.
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <muster/muster.hpp>
#include <set>
#include <thread>

#include "client/locality.hpp"
#include "client/session.hpp"
#include "client/words.hpp"
#include "os/files.hpp"
#include "os/self.hpp"
#include "pmi/codec.hpp"

namespace muster {
namespace {

using client::Session;

[[noreturn]] void throw_invalid(const std::string& what) {
  throw RuntimeError(Errc::invalid_argument, what);
}

// The shared code's errors, as the caller's.
auto translated(const auto& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw_invalid(error.what());
  } catch (const Error& error) {
    throw RuntimeError(Errc::system, error.what());
  }
}

auto with(const std::weak_ptr<Session>& held, const auto& work) {
  const auto session = held.lock();
  if (!session) throw RuntimeError(Errc::finalized, "used after it was finalized or closed");
  return translated([&] { return work(*session); });
}

int fact(const std::shared_ptr<Session>& held, std::uint32_t client::Identity::* member) {
  return with(held, [&](Session& session) { return static_cast<int>(session.identity().*member); });
}

wire::Tag tag_of(int tag) {
  if (tag < 0) throw_invalid(fmt::format("the tag {} is negative", tag));
  return client::first_callers_tag + tag;
}

std::vector<int> numbers_in(const IdSet& ids) { return {ids.begin(), ids.end()}; }

client::Members everyone(const Session& session) {
  return {session.identity().rank, session.identity().size};
}

client::Members some(const Session& session, const std::vector<int>& subset) {
  return {session.identity().rank, session.identity().size, subset};
}

// The limits are the same under all launchers, so that a program that runs under one runs under
// all.
std::string word_of(std::string_view what, std::string_view bytes, std::size_t longest) {
  std::string word = client::escape(bytes);
  if (word.size() <= longest) return word;
  throw_invalid(
      fmt::format("a {} that takes {} bytes, where the limit is {}", what, word.size(), longest));
}

std::string name_word(std::string_view name) { return word_of("name", name, 63); }

std::string published(Session& session, std::string_view name) {
  if (auto word = session.launcher->lookup(name_word(name))) return std::move(*word);
  throw RuntimeError(Errc::not_found, "nobody has published " + pmi::excerpt(name));
}

// Some launchers stop reading a rank's output once they hear of an abort. No event tells that a
// pipe has been emptied.
void wait_until_read(int fd) {
  struct stat info{};
  if (::fstat(fd, &info) < 0 || !S_ISFIFO(info.st_mode)) return;
  int unread = 0;
  for (int naps = 0; naps < 5000 && ::ioctl(fd, FIONREAD, &unread) == 0 && unread > 0; ++naps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

RuntimeError::RuntimeError(Errc code, const std::string& what, std::optional<int> peer)
    : std::runtime_error(what), code_(code), peer_(peer) {}

RuntimeError::~RuntimeError() = default;

bool Receive::ready() {
  return with(session_, [&](Session& session) {
    return awaited_ && session.post.await(*awaited_, Duration{}) && awaited_->message;
  });
}

Message Receive::wait(Timeout timeout) {
  return with(session_, [&](Session& session) {
    if (!session.post.await(*awaited_, timeout)) {
      throw RuntimeError(Errc::timeout, "timed out waiting for a message", awaited_->from);
    }
    if (!awaited_->message) throw_invalid("this receive was cancelled, or has given its message");
    return std::exchange(awaited_->message, std::nullopt).value();
  });
}

bool Receive::cancel() { return awaited_ && std::exchange(awaited_->handle, nullptr); }

void Conduit::send(int to, int tag, Bytes data) {
  with(session_, [&](Session& session) {
    session.post.send(session.peer(to), tag_of(tag), std::move(data), {local_, tcp_});
  });
}

std::chrono::microseconds Conduit::ping(int peer, Timeout timeout) {
  return with(session_, [&](Session& session) {
    return session.post.ping(session.peer(peer), timeout, {local_, tcp_});
  });
}

Runtime::Runtime(const Options& options)
    : session_(translated(
          [&] { return std::make_shared<Session>(options, os::current_environment()); })) {}

Runtime::~Runtime() {
  try {
    finalize();
  } catch (const std::exception&) {
    // A caller who wants to know calls finalize().
  }
}

void Runtime::finalize() {
  if (!session_) return;
  if (session_->post.in_handler()) throw_invalid("a handler cannot finalize");
  const auto session = std::move(session_);
  translated([&] { session->finalize(); });
}

void Runtime::abort(int status, std::string_view message) const noexcept {
  if (status < 1 || status > 255) status = 1;
  const std::string who = session_ ? fmt::format("rank {}", session_->identity().rank) : "a rank";
  std::fflush(stdout);
  std::fflush(stderr);
  os::write_all(STDERR_FILENO, fmt::format("{} aborted the job: {}\n", who, message));
  try {
    if (session_ && session_->identity().launcher != "none") wait_until_read(STDERR_FILENO);
    if (session_) session_->abort(status, std::string(message));
  } catch (const std::exception&) {
    // The launcher is gone, and the exit is all that is left to do.
  }
  ::_exit(status);
}

int Runtime::rank() const { return fact(session_, &client::Identity::rank); }
int Runtime::size() const { return fact(session_, &client::Identity::size); }
int Runtime::app_number() const { return fact(session_, &client::Identity::app); }
int Runtime::universe_size() const {
  return std::max(size(), fact(session_, &client::Identity::universe));
}

int Runtime::local_rank() const {
  return with(session_, [](Session& session) {
    const IdSet before = IdSet::span(0, session.identity().rank);
    return static_cast<int>((session.local_peers() & before).size());
  });
}

int Runtime::node_rank() const {
  const auto told = with(session_, [](Session& session) { return session.identity().node_rank; });
  return told ? static_cast<int>(*told) : local_rank();
}

bool Runtime::spawned() const {
  return with(session_, [](Session& session) { return session.identity().spawned; });
}

std::string Runtime::launcher() const {
  return with(session_, [](Session& session) { return session.identity().launcher; });
}

std::string Runtime::host(int rank) const {
  return with(session_,
              [&](Session& session) { return session.store.card(session.rank(rank)).host; });
}

std::vector<std::string> Runtime::hosts() const {
  return with(session_, [](Session& session) {
    const client::Identity& identity = session.identity();
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const Rank rank : identity.leaders.value_or(IdSet::span(0, identity.size))) {
      const std::string& name = session.store.card(rank).host;
      if (seen.insert(name).second) names.push_back(name);
    }
    return names;
  });
}

std::vector<int> Runtime::local_peers() const {
  return with(session_, [](Session& session) { return numbers_in(session.local_peers()); });
}

Locality Runtime::locality(int rank) const {
  return with(session_, [&](Session& session) {
    if (!session.local_peers().contains(session.rank(rank))) return Locality::remote;
    IdSet cpus = session.store.card(rank).cpus;
    cpus.insert(session.store.card(session.identity().rank).cpus);
    return client::enclosing_part(cpus);
  });
}

std::vector<int> Runtime::binding() const {
  return with(session_, [](Session& session) {
    return numbers_in(session.store.card(session.identity().rank).cpus);
  });
}

std::filesystem::path Runtime::job_directory() const {
  return with(session_, [](Session& session) { return session.job_directory(); });
}

std::filesystem::path Runtime::rank_directory() const {
  auto path = job_directory() / fmt::format("rank-{}", rank());
  translated([&] { os::make_private_folder(path); });
  return path;
}

void Runtime::put(std::string_view key, Bytes value) {
  with(session_, [&](Session& session) { session.store.put(std::string(key), std::move(value)); });
}

Bytes Runtime::get(int rank, std::string_view key) const {
  return with(session_, [&](Session& session) {
    if (auto value = session.store.get(session.rank(rank), std::string(key))) {
      return std::move(*value);
    }
    throw RuntimeError(
        Errc::not_found,
        fmt::format("rank {} had not put {} by the last barrier", rank, pmi::excerpt(key)), rank);
  });
}

void Runtime::barrier() {
  with(session_, [](Session& session) {
    if (session.collectives.any(everyone(session), session.store.has_news()))
      session.store.commit();
  });
}

Bytes Runtime::broadcast(int root, Bytes value) {
  return with(session_, [&](Session& session) {
    return session.collectives.broadcast(everyone(session), root, std::move(value));
  });
}

Bytes Runtime::broadcast(int root, Bytes value, const std::vector<int>& subset) {
  return with(session_, [&](Session& session) {
    return session.collectives.broadcast(some(session, subset), root, std::move(value));
  });
}

std::vector<Bytes> Runtime::allgather(Bytes value) {
  return with(session_, [&](Session& session) {
    return session.collectives.allgather(everyone(session), std::move(value));
  });
}

std::vector<Bytes> Runtime::allgather(Bytes value, const std::vector<int>& subset) {
  return with(session_, [&](Session& session) {
    return session.collectives.allgather(some(session, subset), std::move(value));
  });
}

void Runtime::send(int to, int tag, Bytes data) {
  with(session_, [&](Session& session) {
    session.post.send(session.peer(to), tag_of(tag), std::move(data));
  });
}

void Runtime::send(int to, int tag, std::span<const std::string_view> pieces) {
  std::size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  Bytes data;
  data.reserve(size);
  for (const std::string_view piece : pieces) data += piece;
  send(to, tag, std::move(data));
}

void Runtime::send_in_place(int to, int tag, std::span<const std::string_view> pieces) {
  with(session_,
       [&](Session& session) { session.post.lend(session.peer(to), tag_of(tag), pieces); });
}

void Runtime::flush(Timeout timeout) {
  with(session_, [&](Session& session) { session.post.flush(timeout); });
}

Message Runtime::receive(int from, int tag, Timeout timeout) {
  return with(session_, [&](Session& session) {
    return session.post.receive(session.source(from), tag_of(tag), timeout);
  });
}

Receive Runtime::start_receive(int from, int tag) {
  Receive receive;
  receive.session_ = session_;
  receive.awaited_ = with(session_, [&](Session& session) {
    return session.post.start_receive(session.source(from), tag_of(tag));
  });
  return receive;
}

Subscription Runtime::on_message(int from, int tag, std::function<void(Message)> handler) {
  if (!handler) throw_invalid("the handler is empty");
  Subscription subscription;
  subscription.handler_ = with(session_, [&](Session& session) {
    return session.post.on_message(session.source(from), tag_of(tag), std::move(handler));
  });
  return subscription;
}

void Runtime::discard(int peer) {
  with(session_, [&](Session& session) { session.post.discard(session.peer(peer)); });
}

void Runtime::poll() {
  with(session_, [](Session& session) { session.post.poll(); });
}

bool Runtime::wait_until(const std::function<bool()>& done, Timeout timeout) {
  return with(session_, [&](Session& session) { return session.post.wait_until(done, timeout); });
}

std::chrono::microseconds Runtime::ping(int peer, Timeout timeout) {
  return with(session_,
              [&](Session& session) { return session.post.ping(session.peer(peer), timeout); });
}

std::string Runtime::contact(int rank) const {
  return with(session_, [&](Session& session) {
    if (session.rank(rank) == session.identity().rank) session.post.expect_outsiders();
    return session.store.card(rank).uri;
  });
}

int Runtime::connect(std::string_view uri, Timeout timeout) {
  return with(session_, [&](Session& session) {
    return static_cast<int>(session.post.connect(link::Contact::parse(uri), timeout));
  });
}

std::vector<TransportInfo> Runtime::transports() {
  std::vector<TransportInfo> list;
  for (const link::TransportInfo& info : link::transport_table) {
    if (info.transport == link::Transport::shell) continue;  // Only between agents.
    list.push_back({std::string(info.name), info.priority, std::string(info.summary)});
  }
  return list;
}

Conduit Runtime::open_conduit(const ConduitOptions& options) {
  const auto allowed = with(session_, [&](Session& /*session*/) {
    return link::Transports(options.include, options.exclude);
  });
  Conduit conduit;
  conduit.session_ = session_;
  conduit.local_ = allowed.allows(link::Transport::local);
  conduit.tcp_ = allowed.allows(link::Transport::tcp);
  if (!conduit.local_ && !conduit.tcp_) throw_invalid("that leaves no transport between ranks");
  return conduit;
}

// Launchers differ on a name that is taken, or missing, so these look first.
void Runtime::publish(std::string_view name, std::string_view value) {
  with(session_, [&](Session& session) {
    const std::string word = word_of("value", value, 900);
    if (session.launcher->lookup(name_word(name))) {
      throw RuntimeError(Errc::exists, pmi::excerpt(name) + " has been published already");
    }
    session.launcher->publish(name_word(name), word);
  });
}

Bytes Runtime::lookup(std::string_view name) const {
  return with(session_,
              [&](Session& session) { return client::unescape(published(session, name)); });
}

void Runtime::unpublish(std::string_view name) {
  with(session_, [&](Session& session) {
    published(session, name);
    session.launcher->unpublish(name_word(name));
  });
}

void Runtime::spawn(const std::vector<std::string>& command, int count) {
  const auto is_text = [](const std::string& word) { return word.find('\0') == std::string::npos; };
  if (command.empty() || command[0].empty() || count < 1 ||
      !std::ranges::all_of(command, is_text)) {
    throw_invalid("spawn needs a program, arguments without zero bytes, and a count of at least 1");
  }
  with(session_, [&](Session& session) { session.launcher->spawn(command, count); });
}

Subscription Runtime::on_failure(std::function<void(int)> handler) {
  if (!handler) throw_invalid("the handler is empty");
  Subscription subscription;
  subscription.handler_ = with(session_, [&](Session& session) {
    session.watch_failures();
    return session.post.on_failure(std::move(handler));
  });
  return subscription;
}

}  // namespace muster
