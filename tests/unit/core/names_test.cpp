#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/names/directory.hpp"
#include "support/manual_clock.hpp"

namespace muster::core {
namespace {

using namespace std::chrono_literals;
using wire::Party;
using wire::Persistence;
using wire::Publication;
using wire::Range;
using Kind = Failure::Kind;

// Each request's answer, by its number.
using NameAnswers = std::multimap<int, std::string>;

std::string refusal(Kind kind) { return "failure " + std::to_string(static_cast<int>(kind)); }

std::string values_of(const std::vector<Publication>& names) {
  std::string text;
  for (const Publication& name : names) text += name.key + "=" + name.value.bytes + " ";
  return text;
}

// The rules of wire/names.hpp, on plain lists.
struct NamesModel {
  struct Waiter {
    int id = 0;
    wire::Lookup request;
    Duration deadline;
  };

  bool shared = false;
  std::vector<Publication> names;
  std::vector<Waiter> waiters;
  NameAnswers answers;

  [[nodiscard]] bool within(Range range, const Party& a, const Party& b) const {
    const bool kin = a.pool == b.pool && a.family == b.family;
    if (range == Range::process) return a == b;
    if (range == Range::custom) return kin;
    if (range == Range::host) return kin && a.host == b.host;
    if (range == Range::job) return kin && a.job == b.job;
    return range == Range::global || shared || kin;
  }

  [[nodiscard]] bool sees(const Party& who, const Publication& name) const {
    const auto listed = [&](Rank rank) {
      return std::ranges::count(name.audience, Name{who.job, rank}) > 0;
    };
    return within(name.range, who, name.publisher) &&
           (name.range != Range::custom || who == name.publisher || listed(who.rank) ||
            listed(wire::Publish::whole_job));
  }

  // False if it has to wait.
  bool answer(int id, const wire::Lookup& request) {
    std::vector<Publication> found;
    for (const std::string& key : request.keys) {
      std::vector<Publication> fits;
      std::ranges::copy_if(names, std::back_inserter(fits), [&](const Publication& name) {
        return name.key == key && sees(request.who, name) &&
               within(request.range, request.who, name.publisher) &&
               (name.range == Range::runtime) == (request.range == Range::runtime);
      });
      if (!fits.empty()) found.push_back(std::ranges::min(fits, {}, &Publication::range));
    }
    if (found.size() < std::min<std::size_t>(request.wait, request.keys.size())) return false;
    answers.emplace(id, found.empty() ? refusal(Kind::not_found) : values_of(found));
    std::erase_if(names, [&](const Publication& name) {
      return name.persistence == Persistence::first_read &&
             std::ranges::count(found, name.value, &Publication::value) > 0;
    });
    return true;
  }

  void publish(int id, const wire::Publish& request) {
    const bool taken = std::ranges::any_of(names, [&](const Publication& name) {
      return std::ranges::count(request.entries, name.key, &wire::Entry::key) > 0 &&
             name.range == request.range && within(name.range, name.publisher, request.who);
    });
    answers.emplace(id, taken ? refusal(Kind::exists) : "done");
    if (taken) return;
    for (const auto& [key, value] : request.entries) {
      names.push_back(
          {key, value, request.who, request.range, request.persistence, request.audience});
    }
    for (const wire::Entry& entry : request.entries) {
      std::erase_if(waiters, [&](const Waiter& waiter) {
        return std::ranges::count(waiter.request.keys, entry.key) > 0 &&
               answer(waiter.id, waiter.request);
      });
    }
  }

  void unpublish(int id, const wire::Unpublish& request) {
    const auto meant = [&](const Publication& name) {
      return (request.keys.empty() || std::ranges::count(request.keys, name.key) > 0) &&
             (request.range ? name.range == *request.range : name.range != Range::runtime);
    };
    for (const std::string& key : request.keys) {
      bool seen = false;
      bool own = false;
      for (const Publication& name : names) {
        if (name.key != key || !meant(name) || !sees(request.who, name)) continue;
        seen = true;
        own = own || name.publisher == request.who;
      }
      if (!own) return void(answers.emplace(id, refusal(seen ? Kind::denied : Kind::not_found)));
    }
    std::erase_if(names,
                  [&](const auto& name) { return meant(name) && name.publisher == request.who; });
    answers.emplace(id, "done");
  }

  // `extent` is a rank, a job or a family: the one that `who` is or belongs to.
  void depart(const Party& who, Persistence extent) {
    const auto gone = [&](const Party& party) {
      const Range range = extent == Persistence::process ? Range::process
                          : extent == Persistence::job   ? Range::job
                                                         : Range::custom;
      return within(range, party, who);
    };
    std::erase_if(names, [&](const Publication& name) {
      const bool unread = name.persistence == Persistence::first_read;
      return gone(name.publisher) && (unread ? Persistence::session : name.persistence) <= extent;
    });
    fail_waiters(Kind::unreachable, [&](const Waiter& waiter) { return gone(waiter.request.who); });
  }

  void fail_waiters(Kind kind, const std::function<bool(const Waiter&)>& picked) {
    for (const Waiter& waiter : waiters) {
      if (picked(waiter)) answers.emplace(waiter.id, refusal(kind));
    }
    std::erase_if(waiters, picked);
  }
};

// Puts the same random requests to a directory and to the model.
class NamesTrial {
 public:
  explicit NamesTrial(unsigned seed)
      : random_(seed),
        directory_(clock_,
                   seed % 2 == 0 ? Directory::Session::everyone : Directory::Session::family) {
    model.shared = seed % 2 == 0;
  }

  void step(int id) {
    const unsigned kind = below(12);
    if (kind < 4) return publish(id);
    if (kind < 8) return lookup(id);
    if (kind < 9) return unpublish(id);
    if (kind < 10) return depart();
    clock_.advance(1ms * below(40));
    model.fail_waiters(Kind::timeout,
                       [this](const auto& waiter) { return waiter.deadline <= clock_.now(); });
  }

  [[nodiscard]] std::string contents() const { return sorted(directory_.all()); }
  static std::string sorted(std::vector<Publication> names) {
    std::ranges::sort(names, {}, &Publication::value);
    return values_of(names);
  }

  NamesModel model;
  NameAnswers answers;

 private:
  unsigned below(unsigned count) { return random_() % count; }
  Range range() { return below(2) == 0 ? Range::session : static_cast<Range>(below(7)); }

  Party party() {
    const JobId job = 1 + below(3);
    const Rank rank = below(3);
    return {below(5) == 0 ? "other" : "pool", job == 3 ? 3U : 1U, job, rank, rank % 2};
  }

  std::vector<std::string> keys() {
    std::vector<std::string> chosen{"a", "b", "c"};
    std::ranges::shuffle(chosen, random_);
    chosen.resize(1 + below(4) / 3);
    return chosen;
  }

  void record(int id, const Result<wire::Done>& result) {
    answers.emplace(id, result ? "done" : refusal(result.failure().kind));
  }

  void publish(int id) {
    wire::Publish request{party(), {}, range(), static_cast<Persistence>(below(5))};
    request.audience = {{1 + below(2), below(2) == 0 ? wire::Publish::whole_job : below(3)}};
    for (const auto& key : keys())
      request.entries.push_back({key, {.bytes = key + std::to_string(id)}});
    directory_.publish(request, [&](const auto& result) { record(id, result); });
    model.publish(id, request);
  }

  void lookup(int id) {
    wire::Lookup request{party(), keys(), range(), below(4)};
    if (below(3) > 0) request.timeout = 1ms * (1 + below(60));
    directory_.lookup(request, [this, id](const Result<wire::Lookup::Reply>& result) {
      answers.emplace(id, result ? values_of(result->found) : refusal(result.failure().kind));
    });
    if (model.answer(id, request)) return;
    model.waiters.push_back({id, request, clock_.now() + request.timeout.value_or(1h)});
  }

  void unpublish(int id) {
    wire::Unpublish request{party(), below(5) == 0 ? std::vector<std::string>{} : keys()};
    if (below(2) == 0) request.range = range();
    record(id, directory_.unpublish(request));
    model.unpublish(id, request);
  }

  void depart() {
    const Party who = party();
    const auto extent = static_cast<Persistence>(1 + below(3));
    directory_.depart(who.pool, {who.family,
                                 who.job,
                                 {who.rank},
                                 extent >= Persistence::job,
                                 extent == Persistence::session});
    model.depart(who, extent);
  }

  std::mt19937 random_;
  test::ManualClock clock_;
  Directory directory_;
};

// Answers are compared after every step, so one that comes late or twice shows.
TEST(Names, AgreeWithAModel) {
  std::map<std::string, int> kinds;
  for (unsigned seed = 0; seed < 60; ++seed) {
    NamesTrial trial(seed);
    for (int id = 0; id < 150; ++id) {
      trial.step(id);
      for (const auto& [asked, answer] : trial.answers) {
        ++kinds[answer.ends_with(' ') ? (asked == id ? "found" : "found later") : answer];
      }
      ASSERT_EQ(std::exchange(trial.answers, {}), std::exchange(trial.model.answers, {}))
          << "seed " << seed << ", step " << id;
      ASSERT_EQ(trial.contents(), NamesTrial::sorted(trial.model.names)) << "seed " << seed;
    }
  }
  EXPECT_EQ(kinds.size(), 8) << "every kind of answer came up";
}

class NamesDirectory : public testing::Test {
 protected:
  std::optional<Kind> publish(const wire::Publish& request) {
    std::optional<Kind> kind;
    directory.publish(request, [&](const auto& result) {
      if (!result) kind = result.failure().kind;
    });
    return kind;
  }

  void look_up(const wire::Lookup& request) {
    directory.lookup(request, [this](const auto& result) {
      heard.push_back(result ? values_of(result->found) : refusal(result.failure().kind));
    });
  }

  test::ManualClock clock;
  Directory directory{clock, Directory::Session::everyone};
  std::vector<std::string> heard;
};

TEST_F(NamesDirectory, ALookupThatTimedOutLeavesTheNameForTheNext) {
  look_up({.keys = {"port"}, .wait = 1, .timeout = 10ms});
  clock.advance(10ms);
  publish({.entries = {{"port", {.bytes = "1"}}}, .persistence = Persistence::first_read});
  look_up({.keys = {"port", "port"}});
  look_up({.keys = {"port"}});
  EXPECT_EQ(heard, (std::vector<std::string>{refusal(Kind::timeout), "port=1 ",
                                             refusal(Kind::not_found)}));
}

TEST_F(NamesDirectory, AnyNumberOfLookupsCanWait) {
  constexpr int count = 3000;
  for (int index = 0; index < count; ++index) look_up({.keys = {"port"}, .wait = 1});
  for (int index = 0; index < count; ++index) {
    publish({.entries = {{"port", {.bytes = std::to_string(index)}}},
             .persistence = Persistence::first_read});
    ASSERT_EQ(heard.size(), index + 1);
  }
  EXPECT_EQ(heard.back(), "port=2999 ");
}

TEST_F(NamesDirectory, RefusesWhatIsPastItsLimits) {
  EXPECT_EQ(publish({}), Kind::invalid);
  EXPECT_EQ(publish({.entries = {{""}}}), Kind::invalid);
  EXPECT_EQ(publish({.entries = {{std::string(wire::longest_name + 1, 'k')}}}), Kind::invalid);
  EXPECT_EQ(publish({.entries = {{"k"}}, .range = static_cast<Range>(99)}), Kind::invalid);
  EXPECT_EQ(publish({.entries = {{"k"}, {"k"}}}), Kind::exists);
  EXPECT_TRUE(directory.all().empty());
  EXPECT_EQ(publish({.entries = {{std::string(wire::longest_name, 'k')}}}), std::nullopt);
}

}  // namespace
}  // namespace muster::core
