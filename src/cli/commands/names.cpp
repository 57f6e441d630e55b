#include <fmt/core.h>

#include <algorithm>

#include "agent/names/name_server.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/screen.hpp"
#include "cli/names/serve.hpp"
#include "cli/names/server_call.hpp"
#include "cli/subcommand.hpp"
#include "os/local_socket.hpp"
#include "os/self.hpp"
#include "wire/name_server.hpp"

namespace muster::cli {
namespace {

constexpr std::string_view names_help = R"(Usage: muster names COMMAND [--help]

  serve [--report-uri FILE]   Run a name server
  publish KEY VALUE...        Publish names, until they are unpublished
  lookup KEY...               Print their values, one a line
  unpublish KEY...            Remove names that `publish` published
  list                        Print every name and its value

--names URI|file:PATH says which server. Without it, these reach the names of
the launches that run on this host with --share-names.
)";

// What the commands that ask a server have in common.
class NamesClient {
 public:
  NamesClient(const std::string& verb, const std::string& summary)
      : command_("names " + verb, summary) {
    command_.optional("--names", &server_, "The server: a URI or file:PATH (or MUSTER_NAMES)")
        .optional("--wait-for-server", &waits_, "Keep trying to reach it, for 10 s");
  }

  Subcommand& command() { return command_; }

  template <class Request>
  typename Request::Reply ask(const Request& request) {
    if (!call_) {
      call_.emplace([this] { return locate(); },
                    waits_ ? wire::NamesSpec{}.wait_limit : Duration{});
    }
    auto result = call_->ask(request);
    if (result) return std::move(*result);
    const auto [kind, message] = result.failure();
    if (kind == Failure::Kind::invalid) throw UsageError(message);
    throw Error(message, kind == Failure::Kind::timeout ? status::timeout : 1);
  }

 private:
  [[nodiscard]] link::Contact locate() const {
    if (!server_.empty()) return agent::locate_server(server_);
    if (os::connect_local(agent::shared_names_socket))
      return {.socket = agent::shared_names_socket};
    throw UsageError("no launch here has used --share-names, and no --names names a server");
  }

  Subcommand command_;
  std::string server_ = lookup(os::current_environment(), "MUSTER_NAMES").value_or("");
  bool waits_ = false;
  std::optional<ServerCall> call_;
};

int print_names_output(std::string_view text) {
  print(text);
  return 0;
}

int publish_names(Arguments arguments) {
  std::vector<std::string> words;
  bool once = false;
  NamesClient client("publish", "Publishes all the names, or none if one is taken.");
  client.command()
      .required("KEY_AND_VALUE", &words, "A key and its value, any number of times")
      .optional("--once", &once, "The first lookup that finds a name removes it");
  if (!client.command().parse(arguments)) return 0;
  if (words.size() % 2 != 0) throw UsageError("the key " + words.back() + " has no value");
  wire::Publish request{.persistence =
                            once ? wire::Persistence::first_read : wire::Persistence::indefinite};
  for (std::size_t at = 0; at < words.size(); at += 2) {
    request.entries.push_back({words[at], {.bytes = words[at + 1]}});
  }
  client.ask(request);
  return 0;
}

int look_up_names(Arguments arguments) {
  wire::Lookup request{.who = {.pool = os::random_token(16)}};
  bool wait = false;
  wire::Milliseconds timeout{};
  NamesClient client("lookup",
                     "Prints the value of each name on a line, or nothing if one is missing.");
  client.command()
      .required("KEY", &request.keys, "The names")
      .optional("--wait", &wait, "Wait until they are all there")
      .optional("--timeout", &timeout, "Wait, for at most so long");
  if (!client.command().parse(arguments)) return 0;
  // Asking for all or none leaves a name that goes with its first read alone, if another is
  // missing.
  request.wait = request.keys.size();
  if (!wait || timeout.count() > 0) request.timeout = timeout;
  if (request.keys.size() == 1 && request.timeout == wire::Milliseconds{}) request.wait = 0;
  // With a pool of its own, the lookup ends if this process does.
  client.ask(wire::JoinNames{request.who.pool});
  std::map<std::string, Bytes> values;
  try {
    for (auto& name : client.ask(request).found) values[name.key] = std::move(name.value.bytes);
  } catch (const Error& error) {
    if (error.status() != status::timeout || timeout.count() > 0) throw;
    throw Error("not all of these names are there: " + join(request.keys, ", "), 1);
  }
  std::string text;
  for (const std::string& key : request.keys) text += values[key] + '\n';
  return print_names_output(text);
}

int unpublish_names(Arguments arguments) {
  wire::Unpublish request;
  NamesClient client("unpublish", "Removes names that were published with `muster names publish`.");
  if (!client.command().required("KEY", &request.keys, "The names").parse(arguments)) return 0;
  client.ask(request);
  return 0;
}

std::string on_one_line(const Bytes& bytes) {
  const bool plain = std::ranges::none_of(bytes, [](unsigned char byte) { return byte < ' '; });
  return plain ? bytes : fmt::format("({} bytes)", bytes.size());
}

int list_names(Arguments arguments) {
  NamesClient client("list", "Prints each name that all launches can see: key, tab, value.");
  if (!client.command().parse(arguments)) return 0;
  std::string text;
  for (const wire::Publication& name : client.ask(wire::ListNames{}).found) {
    text += on_one_line(name.key) + '\t' + on_one_line(name.value.bytes) + '\n';
  }
  return print_names_output(text);
}

}  // namespace

int names_command(Arguments arguments) {
  const std::string verb = arguments.empty() ? "" : arguments.front();
  if (verb == "serve") return serve_names(arguments.subspan(1));
  if (verb == "publish") return publish_names(arguments.subspan(1));
  if (verb == "lookup") return look_up_names(arguments.subspan(1));
  if (verb == "unpublish") return unpublish_names(arguments.subspan(1));
  if (verb == "list") return list_names(arguments.subspan(1));
  if (verb == "--help" || verb == "-h") return print_names_output(names_help);
  throw UsageError(
      "muster names takes serve, publish, lookup, unpublish or list (see muster names --help)");
}

}  // namespace muster::cli
