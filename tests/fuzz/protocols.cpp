// What other processes send.
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "fuzz/parsers.hpp"
#include "pmi/codec.hpp"
#include "pmi/spawn.hpp"
#include "wire/client.hpp"
#include "wire/codec.hpp"
#include "wire/frame.hpp"
#include "wire/hosts.hpp"
#include "wire/names.hpp"
#include "wire/tools.hpp"
#include "wire/wire_up.hpp"

namespace muster::fuzz {
namespace {

constexpr std::size_t small_piece = 3;

std::vector<pmi::Message> decode_pmi(pmi::Version version, std::string_view input,
                                     std::size_t piece) {
  pmi::Decoder decoder;
  decoder.switch_to(version);
  std::vector<pmi::Message> decoded;
  for (std::size_t at = 0; at < input.size(); at += piece) {
    decoder.feed(input.substr(at, piece));
    while (auto message = decoder.next()) decoded.push_back(std::move(*message));
  }
  return decoded;
}

void converse(pmi::Version version, std::string_view input) {
  const auto decoded = decode_pmi(version, input, input.size());
  require(decoded == decode_pmi(version, input, small_piece), "pieces read as the whole does");

  pmi::SpawnOrder order;
  for (const pmi::Message& message : decoded) {
    if (message.command == "spawn" && order.read(version, message)) {
      wire::Launch launch;
      launch.spec.apps.resize(1);
      launch.plan.app_sizes = {1};
      (void)std::exchange(order, {}).request(launch, 0, [](const auto& path) { return path; });
    }
    for (const auto& [key, value] : message.fields) {
      if (!pmi::can_carry(version, value) || value.size() > pmi::longest_value) continue;
      const pmi::Message reply{"get_result", {{"value", value}, {"rc", "0"}}};
      const Bytes bytes = pmi::encode(version, reply);
      require(decode_pmi(version, bytes, bytes.size()) == std::vector{reply},
              "a value that can be carried arrives as it was sent");
    }
  }
}

template <class Message>
void decode_as(std::string_view bytes) {
  const Bytes again = wire::encode(wire::decode<Message>(bytes));
  require(wire::encode(wire::decode<Message>(again)) == again, "a message survives a round trip");
}

}  // namespace

void pmi1(std::string_view input) { converse(pmi::Version::one, input); }
void pmi2(std::string_view input) { converse(pmi::Version::two, input); }

void frames(std::string_view input) {
  wire::FrameReader reader;
  Bytes written;
  const std::size_t piece = input.size() % 2 == 0 ? input.size() : small_piece;
  for (std::size_t at = 0; at < input.size();) {
    const std::span<char> space = reader.space();
    const std::size_t count = input.copy(space.data(), std::min(space.size(), piece), at);
    reader.commit(count);
    at += count;
    while (const auto frame = reader.next()) {
      const wire::Header header = wire::header_of(*frame);
      written.append(header.data(), header.size()).append(frame->payload);
    }
  }
  require(input.starts_with(written), "frames are written as they were read");
}

// The first byte picks the kind. These kinds have every type of field among them.
void messages(std::string_view input) {
  constexpr std::array kinds{
      decode_as<wire::Submit>,        decode_as<wire::Launch>,
      decode_as<wire::Outcome>,       decode_as<wire::HostUp>,
      decode_as<wire::Spawn>,         decode_as<wire::Fence>,
      decode_as<wire::Publish>,       decode_as<wire::Subscribe>,
      decode_as<wire::Lookup::Reply>, decode_as<wire::SampleStacks::Reply>,
  };
  if (input.empty()) return;
  kinds.at(static_cast<unsigned char>(input[0]) % kinds.size())(input.substr(1));
}

}  // namespace muster::fuzz
