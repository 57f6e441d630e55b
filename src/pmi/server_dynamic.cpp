#include <fmt/core.h>

#include "pmi/server.hpp"
#include "wire/names.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmi {
namespace {

const std::string& service_of(const Connection::Call& call) {
  return call.request().text(call.version() == Version::one ? "service" : "name");
}

auto acknowledge(const Connection::Call& call) {
  return [call](const Result<wire::Done>& result) {
    result ? call.reply() : call.refuse(result.failure().message);
  };
}

}  // namespace

void Server::publish(Rank rank, const Call& call) {
  const std::string& port = call.request().text("port");
  if (!can_carry(call.version(), port)) return call.refuse("no lookup could return that port");
  messenger_.request(Name::head(),
                     wire::Publish{.who = wire::party_of(launch_, rank),
                                   .entries = {{service_of(call), {.bytes = port}}}},
                     acknowledge(call));
}

void Server::lookup(Rank rank, const Call& call) {
  const auto answer = [call](const Result<wire::Lookup::Reply>& result) {
    if (!result) return call.refuse(result.failure().message);
    const Bytes& port = result->found.at(0).value.bytes;
    if (!can_carry(call.version(), port)) return call.refuse("value cannot be sent");
    if (call.version() == Version::one) return call.reply({{"port", port}});
    // MPICH reads the one field, and Slurm's client the other.
    call.reply({{"port", port}, {"value", port}, {"found", "TRUE"}});
  };
  messenger_.request(Name::head(),
                     wire::Lookup{.who = wire::party_of(launch_, rank), .keys = {service_of(call)}},
                     answer);
}

void Server::unpublish(Rank rank, const Call& call) {
  messenger_.request(
      Name::head(),
      wire::Unpublish{.who = wire::party_of(launch_, rank), .keys = {service_of(call)}},
      acknowledge(call));
}

void Server::spawn(Rank rank, const Call& call) {
  if (!unfinished_spawns_[rank].read(call.version(), call.request())) return call.step_aside();
  const SpawnOrder order = std::move(unfinished_spawns_.extract(rank).mapped());
  // Clients drop the reason, so the user is told of it here.
  const auto refuse = [this, rank, call](const std::string& why) {
    const auto text = fmt::format("muster: rank {} could not spawn: {}", rank, why);
    messenger_.send(Name::head(), wire::Notice{launch_.job, text, text});
    call.refuse(why);
  };
  const auto answer = [this, call, refuse](const Result<wire::Spawn::Reply>& result) {
    if (!result) return refuse(result.failure().message);
    call.version() == Version::one ? call.reply() : call.reply({{"jobid", job_name(result->job)}});
  };
  try {
    wire::Spawn request = order.request(
        launch_, rank, [this](const std::string& path) { return surroundings_.read_file(path); });
    messenger_.request(Name::head(), request, lifetime_.guard(answer));
  } catch (const Error& error) {
    refuse(error.what());
  }
}

}  // namespace muster::pmi
