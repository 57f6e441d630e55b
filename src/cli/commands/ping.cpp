#include <fmt/core.h>

#include "agent/head/service.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/screen.hpp"
#include "cli/names/server_call.hpp"
#include "cli/subcommand.hpp"
#include "os/local_socket.hpp"
#include "wire/messaging.hpp"

namespace muster::cli {
namespace {

link::Contact locate_pinged(const std::string& target) {
  if (target.find(':') != std::string::npos) return agent::locate_server(target);
  const std::string socket = agent::pool_sockets + target;
  if (os::connect_local(socket)) return {.socket = socket};
  throw Error(target + " is not one of your pools on this host, nor a URI or file:PATH");
}

}  // namespace

int ping_command(Arguments arguments) {
  std::string target;
  std::chrono::milliseconds limit{5000};
  if (!Subcommand("ping", "Checks that a name server or a pool answers.")
           .required("TARGET", &target, "A URI, file:PATH that holds one, or a pool's name")
           .optional("--timeout", &limit, "How long to wait for the answer (5 s)")
           .parse(arguments)) {
    return 0;
  }

  const link::Contact contact = locate_pinged(target);
  ServerCall call([&] { return link::Contact(contact); }, {}, limit);
  const Duration start = call.now();
  if (const auto answer = call.ask(wire::Ping{}); !answer) throw Error(answer.failure().message);
  const std::chrono::duration<double, std::milli> took = call.now() - start;
  print(fmt::format("{} answered in {:.2f} ms\n", contact.description(), took.count()));
  return 0;
}

}  // namespace muster::cli
