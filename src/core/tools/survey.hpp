#pragma once

#include <functional>
#include <memory>

#include "core/messaging/messenger.hpp"
#include "wire/tools.hpp"

namespace muster::core {

inline void merge_answers(wire::ListRanks::Reply& all, const wire::ListRanks::Reply& part) {
  all.ranks.insert(all.ranks.end(), part.ranks.begin(), part.ranks.end());
}

inline void merge_answers(wire::SampleStacks::Reply& all, const wire::SampleStacks::Reply& part) {
  for (const auto& [stack, ranks] : part.stacks) all.stacks[stack].insert(ranks);
}

// Serves one agent's part in a survey. `local(question, add)` gives this host's answer to `add`,
// now or later; the agent answers once it and all its children are done. A lost host adds nothing.
template <class Question>
[[nodiscard]] Handle serve_survey(Messenger& messenger, auto local) {
  using Survey = wire::Survey<Question>;
  using Reply = typename Question::Reply;
  return messenger.serve<Survey>(
      [&messenger, local](const Survey& survey, const Responder<Survey>& responder) {
        const std::shared_ptr<Reply> all(new Reply, [responder](const Reply* merged) {
          responder.reply(*std::unique_ptr<const Reply>(merged));
        });
        for (const auto& [child, branch] : messenger.router().branches()) {
          const Survey onward{survey.hosts & branch.hosts, survey.question};
          if (onward.hosts.empty()) continue;
          messenger.request(Name::agent(child), onward, [all](const Result<Reply>& part) {
            if (part) merge_answers(*all, *part);
          });
        }
        if (survey.hosts.contains(messenger.self().rank)) {
          local(survey.question, [all](const Reply& part) { merge_answers(*all, part); });
        }
      });
}

}  // namespace muster::core
