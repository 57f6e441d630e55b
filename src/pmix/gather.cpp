#include "pmix/gather.hpp"

#include <fmt/core.h>

#include <cstring>

#include "pmix/patience.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmix {
namespace {

using wire::Parcel;

void merge(Parcel& whole, Parcel part) {
  for (Bytes& piece : part.pieces) whole.pieces.push_back(std::move(piece));
  for (wire::Launch& layout : part.layouts) whole.layouts.push_back(std::move(layout));
  for (auto& [job, puts] : part.puts) whole.puts[job].merge(puts);
  if (part.failure) whole.failure = part.failure;
}

// A fence puts the hosts' bytes end to end, so each parcel goes after its length.
Bytes wrap(const Parcel& parcel) {
  const Bytes bytes = wire::encode(parcel);
  const auto size = static_cast<std::uint32_t>(bytes.size());
  return Bytes(reinterpret_cast<const char*>(&size), sizeof size) + bytes;
}

Parcel unwrap_all(std::string_view bytes) {
  Parcel whole;
  for (std::uint32_t size = 0; bytes.size() >= sizeof size;
       bytes = bytes.substr(sizeof size + size)) {
    std::memcpy(&size, bytes.data(), sizeof size);
    merge(whole, wire::decode<Parcel>(bytes.substr(sizeof size, size)));
  }
  return whole;
}

// The same on every host, and short however many the members are.
std::string signature_of(const Gathering& gathering) {
  std::string text = gathering.kind;
  for (const auto& [job, ranks] : gathering.members) {
    text += fmt::format(" {}:{}", job, ranks ? ranks->text() : "all");
  }
  return fmt::format("pmix/{:x}", std::hash<std::string>{}(text));
}

// What one family's members do, as seen from one of its hosts.
class Delegation : public std::enable_shared_from_this<Delegation> {
 public:
  using Done = std::function<void(Parcel)>;

  Delegation(Server& server, const Gathering& gathering, JobName family)
      : server_(server),
        key_(signature_of(gathering)),
        family_(std::move(family)),
        introduces_(gathering.introduces) {
    for (const auto& [text, ranks] : gathering.members) {
      const JobName name = JobName::parse(text).value();
      if (name.relative(family_.job) == family_) {
        add_members(*server.jobs().find(text), ranks);
      } else {
        others_.emplace(name.family_text(), text);
      }
    }
  }

  [[nodiscard]] bool has_members_here() const { return !here_.empty(); }

  void start(std::vector<Bytes> pieces, Done done) {
    done_ = std::move(done);
    if (parcel_.failure) return done_(std::move(parcel_));
    parcel_.pieces = std::move(pieces);
    pending_ = 1;
    if (introduces_ && !others_.empty()) read_puts();
    step(&Delegation::meet_own_hosts);
  }

 private:
  void add_members(const Job& job, const std::optional<IdSet>& chosen) {
    const IdSet all = IdSet::span(0, job.launch.plan.size());
    const IdSet ranks = chosen.value_or(all);
    if (!all.contains(ranks)) {
      parcel_.failure = {Failure::Kind::invalid, "no such rank"};
    } else if (ranks.intersects(server_.jobs().failed(job.name.job))) {
      parcel_.failure = {Failure::Kind::unreachable, "a member has failed"};
    }
    jobs_.insert(job.name.job);
    members_[job.name.job] = ranks;
    hosts_.insert(chosen ? job.launch.plan.hosts_of(ranks & all) : job.launch.plan.hosts());
    if (!ranks.intersects(job.here)) return;
    here_[job.name.job] = ranks & job.here;
    party_ = job.party(here_[job.name.job].front());
  }

  // Goes on when the last of `pending_` answers has come.
  void step(void (Delegation::*next)()) {
    if (--pending_ == 0) (this->*next)();
  }

  void read_puts() {
    for (const auto& [id, ranks] : here_) {
      const Job& job = *server_.jobs().find_here(id);
      for (const Rank rank : ranks& job.committed) {
        ++pending_;
        server_.read_puts(
            job, rank,
            [self = shared_from_this(), name = job.name.text(), rank](Result<Bytes> data) {
              if (data) self->parcel_.puts[name][rank] = std::move(*data);
              self->step(&Delegation::meet_own_hosts);
            });
      }
    }
  }

  // Replaces `parcel` with the sum of all hosts' parcels.
  void share(Parcel& parcel, void (Delegation::*next)()) {
    if (hosts_.size() == 1) return (this->*next)();
    server_.messenger().request(
        server_.agent(), wire::Fence{key_, jobs_, hosts_, wrap(parcel), members_},
        [self = shared_from_this(), &parcel, next](const Result<wire::Fence::Reply>& all) {
          parcel = all ? unwrap_all(all->data) : Parcel{.failure = all.failure()};
          ((*self).*next)();
        });
  }

  void meet_own_hosts() { share(parcel_, &Delegation::meet_other_families); }

  // The family's first host speaks for it.
  void meet_other_families() {
    if (others_.empty() || parcel_.failure) return finish();
    if (hosts_.front() != server_.agent().rank) return spread_theirs();
    for (const JobId id : introduces_ ? jobs_ : IdSet()) {
      const Job* const job = server_.jobs().find(family_.relative(id).text());
      if (job != nullptr) parcel_.layouts.push_back(job->launch);
    }
    pending_ = others_.size();
    for (const auto& [other, job] : others_) trade(other, job);
  }

  // The lookup goes first: once the others have our parcel they may exit, and theirs goes with
  // them.
  void trade(const std::string& other, const std::string& their_job) {
    const auto key = [&](const std::string& from, const std::string& to) {
      return fmt::format("{}/{}/{}", key_, from, to);
    };
    const auto self = shared_from_this();
    const std::string own = family_.family_text();
    look_up_while(
        server_, {party_, {key(other, own)}, wire::Range::runtime, 1},
        [self, their_job](auto answer) {
          self->server_.jobs().is_running(self->party_, their_job, std::move(answer));
        },
        [self](const Result<wire::Lookup::Reply>& reply) {
          merge(self->theirs_, reply ? wire::decode<Parcel>(reply->found.at(0).value.bytes)
                                     : Parcel{.failure = reply.failure()});
          self->step(&Delegation::spread_theirs);
        });
    const wire::Entry entry{key(own, other), {wire::Value::Type::bytes, wire::encode(parcel_)}};
    server_.messenger().request(
        Name::head(),
        wire::Publish{party_, {entry}, wire::Range::runtime, wire::Persistence::first_read},
        [](const auto&) {});
  }

  void spread_theirs() { share(theirs_, &Delegation::finish); }

  void finish() {
    if (const Job* const host = server_.jobs().find_here(party_.job)) {
      server_.jobs().adopt(theirs_, *host);
    }
    merge(parcel_, {.pieces = std::move(theirs_.pieces), .failure = theirs_.failure});
    done_(std::move(parcel_));
  }

  Server& server_;
  std::string key_;
  JobName family_;
  bool introduces_;
  IdSet jobs_;
  IdSet hosts_;
  std::map<JobId, IdSet> members_;
  std::map<JobId, IdSet> here_;
  wire::Party party_;                          // One of the members here.
  std::map<std::string, std::string> others_;  // The other families, each with one of its jobs.
  Parcel parcel_;
  Parcel theirs_;
  std::size_t pending_ = 0;
  Done done_;
};

// One for each family with members here, which is seldom more than one.
std::vector<std::shared_ptr<Delegation>> delegations(Server& server, const Gathering& gathering) {
  std::map<std::string, std::shared_ptr<Delegation>> by_family;
  for (const auto& [name, ranks] : gathering.members) {
    const Job* const job = server.jobs().find(name);
    if (job == nullptr || job->here.empty()) continue;
    auto& delegation = by_family[job->name.family_text()];
    if (!delegation) delegation = std::make_shared<Delegation>(server, gathering, job->name);
  }
  std::vector<std::shared_ptr<Delegation>> present;
  for (const auto& [family, delegation] : by_family) {
    if (delegation->has_members_here()) present.push_back(delegation);
  }
  return present;
}

}  // namespace

void gather(Server& server, Gathering gathering,
            const std::function<void(Result<std::vector<Bytes>>)>& done) {
  std::vector<std::string> names;
  for (const auto& [name, ranks] : gathering.members) names.push_back(name);
  const auto shared = std::make_shared<Gathering>(std::move(gathering));
  server.jobs().resolve(names, [&server, shared, done](std::optional<Failure> failure) {
    if (failure) return done(*failure);
    const auto present = delegations(server, *shared);
    if (present.empty()) return done(Failure{Failure::Kind::invalid, "no member is here"});
    present.front()->start({std::move(shared->piece)}, [done](Parcel all) {
      all.failure ? done(*all.failure) : done(std::move(all.pieces));
    });
    for (const auto& other : std::span(present).subspan(1)) other->start({}, [](const Parcel&) {});
  });
}

}  // namespace muster::pmix
