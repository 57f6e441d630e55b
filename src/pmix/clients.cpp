#include "pmix/clients.hpp"

#include <algorithm>

namespace muster::pmix {
namespace {

// How long a script may outlive its lost client before the other ranks are told.
constexpr std::chrono::seconds exit_patience{2};

}  // namespace

Clients::Clients(os::Loop& loop, const Job& job, Departures& departures, Seen seen,
                 std::function<void()> emptied)
    : loop_(loop),
      job_(job),
      departures_(departures),
      seen_(std::move(seen)),
      emptied_(std::move(emptied)) {}

void Clients::add(Rank rank, os::Fd socket, os::Fd library, std::string_view greeting) {
  let_go(lost_, rank);
  const auto client = all_.insert(all_.end(), {.rank = rank});
  Observer observer(job_.name.text(), [this, client](Observer::Seen seen) {
    if (seen == Observer::Seen::finalize) client->finalized = true;
    seen_(client->rank, seen);
  });
  const auto sent = [this, client, observer](std::string_view bytes) mutable {
    set_asking(*client, true);
    observer.feed(bytes);
  };
  client->relay = std::make_unique<Relay>(
      loop_, std::move(socket), std::move(library), greeting,
      Relay::Events{.sent = sent,
                    .answered = [this, client] { set_asking(*client, false); },
                    .left = [this, client] { left(*client); },
                    .closed = [this, client] { closed(client); }});
}

void Clients::rank_gone(Rank rank) {
  let_go(lost_, rank);
  let_go(finished_, rank);
}

void Clients::catch_up() {
  for (const Client& client : all_) client.relay->catch_up();
}

void Clients::hang_up() {
  for (Client& client : all_) depart(client);
}

void Clients::set_asking(Client& client, bool asking) {
  if (std::exchange(client.asking, asking) != asking) asking ? ++asking_ : --asking_;
  if (asking_ > 0) return;
  for (const auto& [rank, finished] : std::exchange(finished_, {})) finished->relay->hang_up();
}

void Clients::left(Client& client) {
  if (job_.gone.contains(client.rank)) {
    depart(client);
  } else if (client.finalized) {
    finished_.emplace(client.rank, &client);
  } else {
    lost_.emplace(client.rank, &client);
    client.patience =
        loop_.after(exit_patience, [this, rank = client.rank] { let_go(lost_, rank); });
  }
  set_asking(client, false);
}

void Clients::closed(std::list<Client>::iterator client) {
  ByRank& waiting = client->finalized ? finished_ : lost_;
  const auto [first, last] = waiting.equal_range(client->rank);
  const auto own = std::find(first, last, ByRank::value_type(client->rank, &*client));
  if (own != last) waiting.erase(own);
  set_asking(*client, false);
  if (client->turn) {
    const bool was_told = *client->turn == departures_.begin();
    departures_.erase(*client->turn);
    if (was_told && !departures_.empty()) departures_.front()->hang_up();
  }
  all_.erase(client);
  const auto emptied = emptied_;
  if (all_.empty()) emptied();
}

void Clients::let_go(ByRank& clients, Rank rank) {
  while (const auto client = clients.extract(rank)) depart(*client.mapped());
}

void Clients::depart(Client& client) {
  if (client.turn) return;
  client.turn = departures_.insert(departures_.end(), client.relay.get());
  departures_.size() == 1 ? client.relay->hang_up() : client.relay->cut_off();
}

}  // namespace muster::pmix
