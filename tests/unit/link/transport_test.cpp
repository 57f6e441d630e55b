#include "link/transport.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include "base/error.hpp"
#include "link/connect.hpp"
#include "link/listener.hpp"

namespace muster::link {
namespace {

using namespace std::chrono_literals;
using Order = std::vector<Transport>;

std::vector<Transport> allowed(const Transports& transports) {
  std::vector<Transport> list;
  for (const TransportInfo& info : transport_table) {
    if (transports.allows(info.transport)) list.push_back(info.transport);
  }
  return list;
}

TEST(Transports, AreThoseIncludedOrAllButThoseExcluded) {
  EXPECT_EQ(allowed(Transports()), (Order{Transport::local, Transport::shell, Transport::tcp}));
  EXPECT_EQ(allowed(Transports({"tcp", "unix"}, {})), (Order{Transport::local, Transport::tcp}));
  EXPECT_EQ(allowed(Transports({}, {"unix"})), (Order{Transport::shell, Transport::tcp}));
}

TEST(Transports, RefuseBadLists) {
  EXPECT_THROW(Transports({"tcp"}, {"unix"}), UsageError);
  EXPECT_THROW(Transports({"pigeon"}, {}), UsageError);
  EXPECT_THROW(Transports({}, {"unix", "shell", "tcp"}), UsageError);
}

TEST(Contact, SurvivesItsUriWithOrWithoutALineEnd) {
  for (const Contact& contact :
       {Contact{"k3y", {{"10.0.0.1", 80}, {"fd00::1", 81}}, "a/b"},
        Contact{"k3y", {{"127.0.0.1", 65535}}, ""}, Contact{"", {}, "a"}}) {
    for (const char* end : {"", "\n", "\r\n"}) {
      EXPECT_EQ(Contact::parse(contact.uri() + end), contact);
    }
    EXPECT_EQ(contact.description().find("k3y"), std::string::npos);
  }
}

TEST(Contact, RefusesWhatIsNoUri) {
  for (const char* text : {"", "tcp://k@1.2.3.4:5", "muster://", "muster://1.2.3.4:5",
                           "muster://k@1.2.3.4", "muster://k@1.2.3.4:65536", "muster://k@name:5",
                           "muster://k@1.2.3.4:5,", "muster:///a\nmuster:///b"}) {
    EXPECT_THROW(Contact::parse(text), UsageError) << text;
  }
}

TEST(Interfaces, ArePickedByNameAddressOrSubnet) {
  for (const char* choice : {"lo", "127.0.0.1", "127.0.0.0/9", "nowhere0,lo"}) {
    EXPECT_EQ(os::local_addresses(choice).front(), "127.0.0.1") << choice;
  }
  EXPECT_THROW(os::local_addresses("127.128.0.0/9"), UsageError);
}

class Connecting : public testing::Test {
 protected:
  Result<std::unique_ptr<Stream>> reach(const Contact& contact, const Transports& transports,
                                        Duration limit = 20s) {
    std::optional<Result<std::unique_ptr<Stream>>> result;
    const Handle connecting = connect(loop, contact, transports, limit,
                                      [&](auto stream) { result.emplace(std::move(stream)); });
    while (!result) loop.run_once();
    return std::move(*result);
  }

  Stream& first_accepted() {
    while (accepted.empty()) loop.run_once();
    return *accepted.front();
  }

  static int family_of(const Stream& stream) {
    int family = 0;
    socklen_t size = sizeof family;
    ::getsockopt(stream.read_fd(), SOL_SOCKET, SO_DOMAIN, &family, &size);
    return family;
  }

  const Transports tcp_only{{"tcp"}, {}};
  os::Loop loop;
  std::vector<std::unique_ptr<Stream>> accepted;
  Listener listener{loop, {.interfaces = "127.0.0.1"}, [this](std::unique_ptr<Stream> stream) {
                      accepted.push_back(std::move(stream));
                    }};
};

TEST_F(Connecting, TheHighestPriorityWins) {
  EXPECT_EQ(family_of(**reach(listener.contact(), {})), AF_UNIX);
  EXPECT_EQ(family_of(**reach(listener.contact(), {{}, {"unix"}})), AF_INET);
}

TEST_F(Connecting, FallsBackPastWhatDoesNotAnswer) {
  os::Endpoint mute{"127.0.0.1"};
  const os::Fd never_accepts = os::listen_tcp(mute);
  Contact contact = listener.contact();
  contact.socket = "on-another-host";
  contact.endpoints.insert(contact.endpoints.begin(), mute);
  EXPECT_EQ(family_of(**reach(contact, {})), AF_INET);

  contact.endpoints.pop_back();
  EXPECT_EQ(reach(contact, {}, 50ms).failure().kind, Failure::Kind::timeout);
}

TEST_F(Connecting, StrangersAndWrongKeysGetNothingAndHoldNobodyUp) {
  const os::Fd silent = os::connect_tcp(listener.contact().endpoints[0]);
  const os::Fd babbler = os::connect_tcp(listener.contact().endpoints[0]);
  ASSERT_TRUE(os::write_all(babbler.get(), "GET / HTTP/1.0\r\n\r\n"));
  Contact wrong = listener.contact();
  wrong.key[0] ^= 1;
  EXPECT_EQ(reach(wrong, tcp_only).failure().kind, Failure::Kind::denied);
  EXPECT_TRUE(accepted.empty());

  const auto stream = reach(listener.contact(), tcp_only);
  EXPECT_TRUE(stream);
  first_accepted();
  EXPECT_EQ(accepted.size(), 1);
}

TEST_F(Connecting, TlsCarriesMoreThanItsBuffersHoldAndThenTheEnd) {
  auto client = std::move(*reach(listener.contact(), tcp_only));
  Stream& server = first_accepted();
  Bytes sent(std::size_t{12} << 20, '\0');
  for (std::size_t at = 0; at < sent.size(); at += 1001) sent[at] = static_cast<char>(at);
  Bytes got;
  Bytes buffer(50000, '\0');
  std::string_view rest = sent;
  for (std::optional<std::size_t> count; count != 0; count = server.read(buffer)) {
    got.append(buffer, 0, count.value_or(0));
    for (std::size_t taken = 1; !count && taken > 0 && !rest.empty(); rest.remove_prefix(taken)) {
      const auto head = rest.substr(0, 36);
      taken = client->write(std::array{head, rest.substr(head.size())}, nullptr).value();
    }
    if (rest.empty()) client.reset();
  }
  EXPECT_TRUE(got == sent);
}

}  // namespace
}  // namespace muster::link
