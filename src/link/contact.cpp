#include "link/contact.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace muster::link {
namespace {

constexpr std::string_view uri_scheme = "muster://";

[[noreturn]] void refuse_uri(const std::string& why) {
  throw UsageError("not a Muster URI (muster://KEY@ADDRESS:PORT/SOCKET): " + why);
}

}  // namespace

Contact Contact::parse(std::string_view uri) {
  constexpr std::size_t longest_key = 128;
  uri = trim(uri);
  if (!uri.starts_with(uri_scheme)) refuse_uri("it doesn't start with muster://");
  if (std::ranges::any_of(uri, [](unsigned char letter) { return letter <= ' '; })) {
    refuse_uri("it holds a space or a second line");
  }
  uri.remove_prefix(uri_scheme.size());
  const std::string_view network = uri.substr(0, uri.find('/'));
  Contact contact;
  if (network.size() < uri.size()) contact.socket = uri.substr(network.size() + 1);
  if (network.empty()) {
    if (contact.socket.empty()) refuse_uri("it names no address and no socket");
    return contact;
  }
  const auto at = network.find('@');
  if (at == 0 || at > longest_key) refuse_uri("it has no key");
  contact.key = network.substr(0, at);
  for (const std::string_view text : split(network.substr(at + 1), ',')) {
    const auto endpoint = os::Endpoint::parse(text);
    if (!endpoint) refuse_uri("'" + std::string(text) + "' is not an IP address and a port");
    contact.endpoints.push_back(*endpoint);
  }
  return contact;
}

std::string Contact::uri() const {
  return endpoints.empty() ? description() : description().insert(uri_scheme.size(), key + "@");
}

std::string Contact::description() const {
  std::vector<std::string> texts;
  texts.reserve(endpoints.size());
  for (const os::Endpoint& endpoint : endpoints) texts.push_back(endpoint.text());
  return std::string(uri_scheme) + join(texts, ",") + (socket.empty() ? "" : "/" + socket);
}

}  // namespace muster::link
