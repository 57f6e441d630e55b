#include "wire/messaging.hpp"

#include <gtest/gtest.h>

#include <array>

#include "core/messaging/messenger.hpp"
#include "support/manual_clock.hpp"

namespace muster::core {
namespace {

class MailboxTest : public testing::Test {
 protected:
  static constexpr wire::Tag tag = 5;

  void deliver(Rank sender, const Bytes& payload) {
    mailbox.deliver({.from = {1, sender}, .tag = tag, .payload = payload});
  }
  Handle receive(std::optional<Name> from, Mailbox::Repeat repeat, const std::string& label) {
    return mailbox.receive(tag, from, repeat, [this, label](const wire::Frame& frame) {
      log += label + frame.payload + " ";
    });
  }

  test::ManualClock clock;
  Mailbox mailbox{clock};
  std::string log;
};

TEST_F(MailboxTest, TheOldestReceiveThatFitsGetsEachFrame) {
  Handle cancelled = receive({}, Mailbox::Repeat::once, "cancelled");
  const Handle picky = receive(Name{1, 2}, Mailbox::Repeat::once, "picky");
  const Handle once = receive({}, Mailbox::Repeat::once, "once");
  const Handle always = receive({}, Mailbox::Repeat::always, "always");
  cancelled.reset();
  for (const Rank sender : {1, 1, 2, 2}) deliver(sender, std::to_string(sender));
  EXPECT_EQ(log, "once1 always1 picky2 always2 ");
}

TEST_F(MailboxTest, HeldFramesComeLaterInOrderAndBeforeNewOnes) {
  deliver(2, "a");
  deliver(1, "b");
  deliver(2, "c");
  const Handle first = receive(Name{1, 1}, Mailbox::Repeat::once, "first-");
  EXPECT_EQ(log, "");
  clock.advance();
  const Handle rest = receive({}, Mailbox::Repeat::always, "");
  deliver(1, "d");
  clock.advance();
  EXPECT_EQ(log, "first-b a c d ");
  EXPECT_EQ(mailbox.held_bytes(), 0U);
}

TEST_F(MailboxTest, TakingAndPurgingKeepTheCount) {
  deliver(3, "oldest");
  deliver(1, Bytes(1000, 'x'));
  deliver(2, "kept");
  EXPECT_GT(mailbox.held_by_sender().at({1, 1}), 1000U);
  EXPECT_EQ(mailbox.take(tag, {}).value().payload, "oldest");
  mailbox.purge({1, 1});
  EXPECT_FALSE(mailbox.take(tag, Name{1, 1}) || mailbox.take(tag + 1, {}));
  EXPECT_EQ(mailbox.take(tag, Name{1, 2}).value().payload, "kept");
  EXPECT_TRUE(mailbox.held_bytes() == 0 && mailbox.held_by_sender().empty());
}

// Three agents in a chain, from the head down.
class MessengerTest : public testing::Test {
 protected:
  struct End final : Link {
    void send(wire::Frame frame) override {
      owner->scheduler().post(
          [this, frame = std::move(frame)] { other->owner->router().receive(*other, frame); });
    }
    Messenger* owner = nullptr;
    End* other = nullptr;
  };

  MessengerTest() {
    for (HostId host = 1; host < 3; ++host) {
      down[host].owner = &agents[host - 1];
      down[host].other = &up[host];
      up[host].owner = &agents[host];
      up[host].other = &down[host];
      agents[host - 1].router().attach_child(down[host], host, IdSet::span(host, 3 - host));
      agents[host].router().attach_parent(up[host], Name::agent(host - 1));
    }
  }

  void ping(HostId from, HostId to) {
    agents[from].request(Name::agent(to), wire::Ping{}, [this](const auto& reply) {
      answers.push_back(reply ? "pong" : reply.failure().message);
    });
  }

  test::ManualClock clock;
  std::array<Messenger, 3> agents{
      {{clock, Name::agent(0)}, {clock, Name::agent(1)}, {clock, Name::agent(2)}}};
  std::array<End, 3> down;
  std::array<End, 3> up;
  std::vector<std::string> answers;
};

TEST_F(MessengerTest, EveryRequestIsAnsweredButNeverInsideTheCall) {
  ping(0, 0);
  ping(0, 2);
  ping(2, 0);
  ping(2, 9);
  EXPECT_TRUE(answers.empty());
  clock.advance();
  EXPECT_EQ(answers, (std::vector<std::string>{"pong", "pong", "pong", "the peer is gone"}));
}

TEST_F(MessengerTest, ALinkThatDropsOnTheWayFailsTheRequestOnce) {
  ping(0, 2);
  clock.post([this] { agents[1].router().detach(down[2]); });
  clock.advance();
  EXPECT_EQ(answers, std::vector<std::string>{"the peer is gone"});
}

TEST_F(MessengerTest, AMulticastReachesOnlyItsHosts) {
  std::string reached;
  std::vector<Handle> handlers;
  handlers.reserve(agents.size());
  for (Messenger& agent : agents) {
    handlers.push_back(agent.on_frames(wire::tags::user, [&](const wire::Frame& frame) {
      reached += std::to_string(agent.self().rank) + frame.payload;
    }));
  }
  agents[0].send(Name::head(), wire::Multicast{{0, 2}, wire::tags::user, "!"});
  clock.advance();
  EXPECT_EQ(reached, "0!2!");
}

}  // namespace
}  // namespace muster::core
