// library SCENE [ARGUMENT]: tries libmuster. A rank that finds a fault says so and exits 1.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iostream>
#include <map>
#include <muster/muster.hpp>
#include <numeric>
#include <random>
#include <set>
#include <source_location>

namespace {

using namespace std::chrono_literals;
using muster::any_source;
using muster::Bytes;
using muster::Errc;
using muster::Runtime;
using Where = std::source_location;
using Words = std::vector<std::string>;

constexpr std::size_t mebibyte = std::size_t{1} << 20;

void say(const std::string& line) { std::cout << line + '\n' << std::flush; }

void check(bool holds, Where where = Where::current()) {
  if (!holds)
    throw std::logic_error("the check on line " + std::to_string(where.line()) + " failed");
}

// The error that `call` must throw.
muster::RuntimeError fails(Errc code, const std::function<void()>& call,
                           Where where = Where::current()) {
  try {
    call();
  } catch (const muster::RuntimeError& error) {
    if (error.code() != code) std::cerr << "unexpected: " << error.what() << '\n';
    check(error.code() == code, where);
    return error;
  }
  throw std::logic_error("line " + std::to_string(where.line()) + " threw nothing");
}

Bytes noise(std::size_t size, int seed) {
  std::minstd_rand random(seed + 1);
  Bytes block(std::min<std::size_t>(size, 4099), '\0');
  for (char& byte : block) byte = static_cast<char>(random() >> 8);
  Bytes bytes;
  while (bytes.size() < size) bytes.append(block, 0, size - bytes.size());
  return bytes;
}

int next(const Runtime& job) { return (job.rank() + 1) % job.size(); }
int previous(const Runtime& job) { return (job.rank() + job.size() - 1) % job.size(); }

void check_bootstrap(Runtime& job) {
  std::string name(256, '\0');
  ::gethostname(name.data(), name.size());
  name.resize(name.find('\0'));
  const auto names = job.allgather(name);
  std::vector<int> local;
  Words hosts;
  for (int rank = 0; rank < job.size(); ++rank) {
    check(job.host(rank) == names[rank]);
    check((job.locality(rank) == muster::Locality::remote) == (names[rank] != name));
    if (names[rank] == name) local.push_back(rank);
    if (std::ranges::count(hosts, names[rank]) == 0) hosts.push_back(names[rank]);
  }
  check(job.local_peers() == local && job.hosts() == hosts);
  check(local.at(job.local_rank()) == job.rank());
  const auto node_ranks = job.allgather(muster::to_bytes(job.node_rank()), local);
  check(std::set(node_ranks.begin(), node_ranks.end()).size() == local.size());
  check(job.universe_size() >= job.size() && !job.spawned());

  cpu_set_t allowed;
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  check(std::ssize(job.binding()) == CPU_COUNT(&allowed));
  for (const int cpu : job.binding()) check(CPU_ISSET(cpu, &allowed));

  check(job.rank_directory().parent_path() == job.job_directory());
  std::ofstream(job.rank_directory() / "private") << "mine";
  std::ofstream(job.job_directory() / ("from-" + std::to_string(job.rank()))) << "ours";
  job.barrier();
  for (const int peer : local)
    check(exists(job.job_directory() / ("from-" + std::to_string(peer))));
}

void check_keys(Runtime& job) {
  // Round the PMI limit, before and after encoding, and every size at which a value may be cut.
  std::vector<std::size_t> sizes{0, 1, 256, 257, 767, 768, 769, 1023, 1024, 1025, mebibyte};
  for (std::size_t size = 620; size < 700; ++size) sizes.push_back(size);
  const Bytes odd_key("a key\n=;\0", 9);
  for (const auto size : sizes) job.put(std::to_string(size), noise(size, job.rank()));
  job.put(odd_key, "first");
  check(job.get(job.rank(), odd_key) == "first");
  if (job.size() > 1) fails(Errc::not_found, [&] { (void)job.get(next(job), odd_key); });
  job.barrier();
  for (const auto size : sizes) {
    check(job.get(next(job), std::to_string(size)) == noise(size, next(job)));
  }
  fails(Errc::not_found, [&] { (void)job.get(next(job), "missing"); });

  if (job.rank() == 0) job.put(odd_key, "second");
  job.barrier();
  for (int rank = 0; rank < job.size(); ++rank) {
    check(job.get(rank, odd_key) == (rank == 0 ? "second" : "first"));
  }
}

void check_collectives(Runtime& job, std::size_t largest) {
  for (const std::size_t size : {std::size_t{0}, std::size_t{1024}, largest}) {
    const int root = job.size() - 1;
    check(job.broadcast(root, noise(size, job.rank())) == noise(size, root));
    const auto all = job.allgather(noise(size, job.rank()));
    check(std::ssize(all) == job.size());
    for (int rank = 0; rank < job.size(); ++rank) check(all[rank] == noise(size, rank));
  }
  std::vector<int> alike;
  for (int rank = job.size() - 1; rank >= 0; --rank) {
    if (rank % 2 == job.rank() % 2) alike.push_back(rank);
  }
  const auto some = job.allgather(muster::to_bytes(job.rank()), alike);
  check(std::ranges::equal(some, alike, {}, muster::from_bytes<int>));
  check(job.broadcast(alike.back(), std::to_string(job.rank()), alike) ==
        std::to_string(alike.back()));
}

void check_messages(Runtime& job) {
  // Early ones wait, and each tag keeps its order.
  for (int count = 0; count < 100; ++count) job.send(next(job), count % 2, muster::to_bytes(count));
  job.send(next(job), 2, {"several ", "", "buffers"});
  job.send(next(job), 3, noise(mebibyte, job.rank()));
  job.send(next(job), 3, "");
  const Bytes lent = noise(mebibyte, 9);
  std::vector<std::string_view> pieces{""};
  for (std::size_t at = 0; at < lent.size(); at += 5000)
    pieces.push_back(std::string_view(lent).substr(at, 5000));
  job.send_in_place(next(job), 8, pieces);
  job.send_in_place(next(job), 8, {"in ", "place"});
  check(job.receive(previous(job), 8).data == lent &&
        job.receive(previous(job), 8).data == "in place");
  check(job.receive(previous(job), 3).data == noise(mebibyte, previous(job)));
  check(job.receive(previous(job), 3).data.empty());
  const auto whole = job.receive(any_source, 2);
  check(whole.source == previous(job) && whole.tag == 2 && whole.data == "several buffers");
  for (int count = 0; count < 100; ++count) {
    const int sent = count < 50 ? 2 * count + 1 : 2 * (count - 50);
    check(muster::from_bytes<int>(job.receive(previous(job), sent % 2).data) == sent);
  }

  auto cancelled = job.start_receive(previous(job), 4);
  auto kept = job.start_receive(previous(job), 4);
  check(!kept.ready() && cancelled.cancel());
  fails(Errc::timeout, [&] { job.receive(previous(job), 5, 1ms); });
  job.barrier();
  job.send(next(job), 4, "once");
  check(kept.wait().data == "once" && !kept.cancel());
  fails(Errc::invalid_argument, [&] { cancelled.wait(); });

  // A handler that cancels itself leaves the rest for others.
  int heard = 0;
  muster::Subscription persistent;
  persistent = job.on_message(any_source, 6, [&](const muster::Message& message) {
    check(muster::from_bytes<int>(message.data) == heard);
    if (++heard == 3) persistent.cancel();
  });
  for (int count = 0; count < 4; ++count) job.send(next(job), 6, muster::to_bytes(count));
  job.wait_until([&] { return heard == 3; });
  check(muster::from_bytes<int>(job.receive(previous(job), 6).data) == 3);
  check(job.ping(next(job), {}) >= 0us && job.contact(next(job)).starts_with("muster://"));
  job.flush();
  job.barrier();
}

void check_conduits(Runtime& job) {
  const auto transports = Runtime::transports();
  check(transports.size() == 2 && transports[0].name == "unix" && transports[1].name == "tcp");
  fails(Errc::invalid_argument, [&] { (void)job.open_conduit({.include = {"pigeon"}}); });
  fails(Errc::invalid_argument, [&] { (void)job.open_conduit({.exclude = {"unix", "tcp"}}); });

  auto tcp = job.open_conduit({.exclude = {"unix"}});
  for (int count = 0; count < 12; ++count) {
    const Bytes data = noise(count % 3 == 0 ? 300'000 : 10, count);
    count % 4 < 2 ? tcp.send(next(job), 7, data) : job.send(next(job), 7, data);
  }
  for (int count = 0; count < 12; ++count) {
    check(job.receive(previous(job), 7).data == noise(count % 3 == 0 ? 300'000 : 10, count));
  }
  tcp.ping(next(job), {});
  tcp.close();
  fails(Errc::finalized, [&] { tcp.send(next(job), 7, ""); });

  auto local = job.open_conduit({.include = {"unix"}});
  if (job.locality(next(job)) == muster::Locality::remote) {
    fails(Errc::unsupported, [&] { local.send(next(job), 7, ""); });
  } else {
    local.ping(next(job), {});
  }
  job.barrier();
}

void check_bad_input(Runtime& job) {
  for (const int rank : {-2, job.size()}) {
    fails(Errc::invalid_argument, [&] { job.send(rank, 0, ""); });
    fails(Errc::invalid_argument, [&] { job.receive(rank, 0); });
    fails(Errc::invalid_argument, [&] { (void)job.get(rank, "key"); });
    fails(Errc::invalid_argument, [&] { (void)job.locality(rank); });
    fails(Errc::invalid_argument, [&] { job.broadcast(rank); });
    fails(Errc::invalid_argument, [&] { job.allgather("", {job.rank(), rank}); });
  }
  fails(Errc::invalid_argument, [&] { job.allgather("", {job.rank(), job.rank()}); });
  fails(Errc::invalid_argument, [&] { job.send(0, -1, ""); });
  fails(Errc::invalid_argument, [&] { job.receive(job.rank(), 0); });
  fails(Errc::invalid_argument, [&] { job.connect("http://nowhere"); });
  fails(Errc::peer_gone, [&] { job.connect("muster:///nobody"); });
  fails(Errc::invalid_argument, [&] { job.publish(std::string(64, 'x'), ""); });
}

void everything(Runtime& job, const Words& /*words*/) {
  check_bootstrap(job);
  check_keys(job);
  check_collectives(job, mebibyte);
  check_messages(job);
  check_conduits(job);
  check_bad_input(job);
  const std::string line = "rank " + std::to_string(job.rank()) + " of " +
                           std::to_string(job.size()) + " hosts " +
                           std::to_string(job.hosts().size()) + " under " + job.launcher();
  auto late = job.start_receive(any_source, 0);
  job.finalize();
  fails(Errc::finalized, [&] { (void)job.rank(); });
  fails(Errc::finalized, [&] { job.barrier(); });
  fails(Errc::finalized, [&] { late.wait(); });
  say(line);
}

void wide(Runtime& job, const Words& /*words*/) {
  check_collectives(job, 2000);
  job.barrier();
  say("done");
}

void place(Runtime& job, const Words& /*words*/) {
  say("app " + std::to_string(job.app_number()) + " of " + std::to_string(job.size()) +
      " locality " + std::to_string(static_cast<int>(job.locality(next(job)))));
}

// One rank sends and leaves. Nothing that the others do waits for ever.
void leaver(Runtime& job, const Words& words) {
  const int gone = std::stoi(words.at(2));
  if (job.rank() == gone) return job.send(next(job), 1, noise(mebibyte, 0));
  if (previous(job) == gone) check(job.receive(gone, 1).data == noise(mebibyte, 0));
  check(fails(Errc::peer_gone, [&] { job.receive(gone, 1); }).peer() == gone);
  fails(Errc::peer_gone, [&] { job.send(gone, 1, ""); });
  fails(Errc::peer_gone, [&] { job.ping(gone); });
  check(fails(Errc::peer_gone, [&] { job.barrier(); }).peer() == gone);
  fails(Errc::peer_gone, [&] { job.allgather("x"); });

  std::vector<int> rest(job.size());
  std::iota(rest.begin(), rest.end(), 0);
  std::erase(rest, gone);
  check(job.allgather("x", rest).size() == rest.size());
  if (job.rank() == rest[0]) fails(Errc::peer_gone, [&] { job.receive(any_source, 1); });
  say("survived");
}

// What a rank sent is there even if it has left before the receiver first looks.
void last_words(Runtime& job, const Words& /*words*/) {
  if (job.rank() != 0) {
    job.send(0, 0, "bye");
    job.finalize();
    std::ofstream("left-" + std::to_string(::getpid())).flush();
    return;
  }
  const auto left = [] {
    return std::ranges::count_if(std::filesystem::directory_iterator("."), [](const auto& entry) {
      return entry.path().filename().string().starts_with("left-");
    });
  };
  while (left() < job.size() - 1) ::usleep(10'000);
  for (int rank = job.size() - 1; rank > 0; --rank) {
    fails(Errc::peer_gone, [&] { job.ping(rank); });
    say(job.receive(rank, 0).data);
  }
}

void gather(Runtime& job, const Words& /*words*/) {
  if (job.rank() != 0) job.send(0, 0, "");
  if (job.rank() == 0) {
    for (int count = 1; count < job.size(); ++count) job.receive(any_source, 0);
    say("heard " + std::to_string(job.size() - 1));
  }
  job.barrier();
}

void crash(Runtime& job, const Words& words) {
  std::vector<int> failed;
  const auto notices = job.on_failure([&](int rank) { failed.push_back(rank); });
  job.barrier();
  if (job.rank() == job.size() - 1) {
    for (int rank = 0; rank < job.rank(); ++rank) job.receive(rank, 0);
    words.at(2) == "exit" ? ::_exit(3) : (void)std::raise(SIGKILL);
  }
  job.send(job.size() - 1, 0, "ready");
  fails(Errc::peer_gone, [&] { job.receive(job.size() - 1, 0); });
  check(job.wait_until([&] { return !failed.empty(); }, 20s));
  say("told of " + std::to_string(failed.at(0)));
  fails(Errc::peer_gone, [&] { job.barrier(); });
}

void aborts(Runtime& job, const Words& words) {
  if (job.rank() == job.size() - 1) job.abort(std::stoi(words.at(2)), "the mesh has a hole");
  ::pause();
}

// Rank 1 sends far more than rank 0 may hold.
void flood(Runtime& job, const Words& /*words*/) {
  constexpr int count = 64;
  if (job.rank() == 1) {
    for (int index = 0; index < count; ++index) job.send(0, 0, noise(mebibyte, index));
    fails(Errc::timeout, [&] { job.flush(200ms); });
    job.send(2, 0, "stalled");
    job.send(0, 1, "behind");
  } else if (job.rank() == 2) {
    job.send(0, 2, job.receive(1, 0).data);
  } else {
    check(fails(Errc::overflow, [&] { job.receive(1, 1); }).peer() == 1);
    check(job.receive(2, 2).data == "stalled");
    for (int index = 0; index < count; ++index)
      check(job.receive(1, 0).data == noise(mebibyte, index));
    say(job.receive(1, 1).data);
  }
}

void mismatch(Runtime& job, const Words& /*words*/) {
  say(fails(Errc::invalid_argument, [&] {
        job.rank() == 1 ? job.barrier() : (void)job.allgather("");
      }).what());
  job.barrier();
}

void names(Runtime& job, const Words& /*words*/) {
  const Bytes value("a b=c;%41\n\0", 11);
  fails(Errc::not_found, [&] { (void)job.lookup("my service"); });
  job.barrier();
  if (job.rank() == 0) job.publish("my service", value);
  job.barrier();
  check(job.lookup("my service") == value);
  fails(Errc::exists, [&] { job.publish("my service", "other"); });
  job.barrier();
  if (job.rank() == 0) job.unpublish("my service");
  job.barrier();
  fails(Errc::not_found, [&] { (void)job.lookup("my service"); });
  say("done");
}

void spawn(Runtime& job, const Words& words) {
  if (job.spawned()) {
    const int parent = job.connect(job.lookup("parent"), {});
    job.send(parent, 0, words.at(2) + " of " + std::to_string(job.size()));
    check(job.receive(parent, 0).data == "thanks");
    return;
  }
  job.publish("parent", job.contact(job.rank()));
  job.spawn({words[0], "spawn", "a child"}, 2);
  for (int child = 0; child < 2; ++child) {
    const auto message = job.receive(any_source, 0);
    check(message.source >= job.size());
    job.send(message.source, 0, "thanks");
    say(message.data);
  }
}

void unsupported(Runtime& job, const Words& words) {
  const std::map<std::string, std::function<void()>> services{
      {"names", [&] { job.publish("name", "value"); }},
      {"spawn", [&] { job.spawn({"true"}, 1); }},
      {"failures", [&] { (void)job.on_failure([](int) {}); }}};
  for (std::size_t word = 2; word < words.size(); ++word) {
    say(fails(Errc::unsupported, services.at(words[word])).what());
  }
}

void twice(Runtime& /*job*/, const Words& /*words*/) {
  say(fails(Errc::invalid_argument, [] { const Runtime again; }).what());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(Runtime&, const Words&)> scenes{
      {"everything", everything}, {"wide", wide},    {"place", place},
      {"leaver", leaver},         {"crash", crash},  {"last-words", last_words},
      {"abort", aborts},          {"flood", flood},  {"mismatch", mismatch},
      {"names", names},           {"spawn", spawn},  {"unsupported", unsupported},
      {"twice", twice},           {"gather", gather}};
  const Words words(argv, argv + argc);
  Runtime job({.early_bytes = (words.at(1) == "flood" ? 4 : 64) * mebibyte});
  scenes.at(words[1])(job, words);
} catch (const std::exception& error) {
  std::cerr << std::string("library: ") + error.what() + '\n';
  return 1;
}
