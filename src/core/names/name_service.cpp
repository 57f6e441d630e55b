#include "core/names/name_service.hpp"

#include <algorithm>

#include "wire/name_server.hpp"

namespace muster::core {

template <class Request>
void NameService::serve_in_turn(auto handler) {
  handlers_.push_back(messenger_.serve<Request>(
      [this, handler](Request&& request, const Responder<Request>& responder) {
        if (expected_.empty()) return handler(request, responder);
        held_.emplace_back(responder.asker(), [=]() mutable { handler(request, responder); });
      }));
}

NameService::NameService(Messenger& messenger, Directory::Session session)
    : messenger_(messenger),
      directory_(messenger.scheduler(), session, [this](const wire::Publication& name) {
        const auto client = clients_.find(name.publisher.pool);
        if (client == clients_.end()) return;
        messenger_.send(client->second,
                        wire::NameTaken{{name.key, {}, name.publisher, name.range}});
      }) {
  serve_in_turn<wire::Publish>([this](const wire::Publish& request, const auto& responder) {
    directory_.publish(request, [&](const auto& result) { responder.answer(result); });
  });
  serve_in_turn<wire::Lookup>([this](wire::Lookup& request, const auto& responder) {
    directory_.lookup(std::move(request),
                      [responder](const auto& result) { responder.answer(result); });
  });
  serve_in_turn<wire::Unpublish>([this](const wire::Unpublish& request, const auto& responder) {
    responder.answer(directory_.unpublish(request));
  });
  serve_in_turn<wire::ListNames>([this](const wire::ListNames& request, const auto& responder) {
    responder.reply({directory_.list(request.who)});
  });
  serve_in_turn<wire::LeaveNames>([this](const wire::LeaveNames& request, const auto& responder) {
    directory_.depart(request.pool, request.departed);
    responder.reply({});
  });
  handlers_.push_back(
      messenger.serve<wire::JoinNames>([this](const wire::JoinNames& join, const auto& responder) {
        // The pool's earlier link may be dead without this end knowing.
        if (clients_.contains(join.pool)) directory_.drop_pool(join.pool);
        clients_[join.pool] = responder.asker();
        responder.reply({});
        for (const wire::Publication& name : join.names) directory_.restore(name);
        excuse(join.pool);
      }));
}

void NameService::client_left(Name client) {
  std::erase_if(held_, [&](const auto& request) { return request.first == client; });
  std::erase_if(clients_, [&](const auto& entry) {
    if (entry.second == client) directory_.drop_pool(entry.first);
    return entry.second == client;
  });
}

void NameService::excuse(const std::string& pool) {
  expected_.erase(pool);
  if (!expected_.empty()) return;
  for (const auto& [asker, answer] : std::exchange(held_, {})) answer();
}

void NameService::bequeath(const std::string& own_pool) {
  clients_.erase(own_pool);
  if (clients_.empty()) return;
  wire::NamesBequest bequest{directory_.all()};
  std::erase_if(bequest.names, [this](const wire::Publication& name) {
    return name.persistence != wire::Persistence::indefinite ||
           clients_.contains(name.publisher.pool);
  });
  if (bequest.names.empty()) return;
  for (const auto& [pool, client] : clients_) messenger_.send(client, bequest);
}

}  // namespace muster::core
