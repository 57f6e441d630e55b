#include "core/head/tool_desk.hpp"

namespace muster::core {
namespace {

// Hosts know only of the ranks that still run.
void complete_ranks(Office& office, Job& job, std::vector<wire::RankSummary>& ranks) {
  const wire::Launch& launch = job.launch();
  std::vector<wire::RankSummary> all(job.pids().size(), {.state = "exited"});
  for (wire::RankSummary& rank : ranks) all.at(rank.rank) = std::move(rank);
  for (Rank rank = 0; rank < all.size(); ++rank) {
    all[rank].rank = rank;
    all[rank].host = office.roster.name(launch.plan.host_of(launch.plan.node_of(rank)));
    all[rank].program = launch.spec.apps[launch.plan.app_of(rank)].argv.front();
  }
  ranks = std::move(all);
}

}  // namespace

// Calls handler(Job&, Request, Responder), or tells the asker that there is no such job.
template <class Request>
void ToolDesk::serve_for_job(auto handler) {
  handlers_.push_back(
      office_.messenger.serve<Request>([this, handler](Request request, const auto& responder) {
        const auto job = office_.jobs.find(request.job);
        if (job == office_.jobs.end()) {
          return responder.fail({Failure::Kind::not_found, "the job has ended"});
        }
        handler(*job->second, std::move(request), responder);
      }));
}

template <class Question>
void ToolDesk::survey(Job& job, Question question, auto done) {
  office_.messenger.request(Name::head(), wire::Survey<Question>{job.hosts(), std::move(question)},
                            lifetime_.guard(std::move(done)));
}

ToolDesk::ToolDesk(Office& office) : office_(office) {
  handlers_.push_back(
      office.messenger.serve<wire::ListJobs>([this](wire::ListJobs, const auto& responder) {
        wire::ListJobs::Reply reply;
        for (const auto& [id, job] : office_.jobs) reply.jobs.push_back(job->summary());
        responder.reply(reply);
      }));
  serve_for_job<wire::DescribeJob>([](Job& job, wire::DescribeJob, const auto& responder) {
    wire::Launch launch = job.launch();
    launch.spec.environment = {};
    responder.reply(launch);
  });
  serve_for_job<wire::AwaitDepartures>([](Job& job, const auto& request, const auto& responder) {
    job.await_departures(request.known, responder);
  });
  serve_for_job<wire::ListRanks>([this](Job& job, wire::ListRanks request, const auto& responder) {
    survey(job, request, [this, request, responder](Result<wire::ListRanks::Reply> reply) {
      const auto still = office_.jobs.find(request.job);
      if (reply && still != office_.jobs.end())
        complete_ranks(office_, *still->second, reply->ranks);
      responder.answer(reply);
    });
  });
  serve_for_job<wire::SampleStacks>(
      [this](Job& job, wire::SampleStacks request, const auto& responder) {
        survey(job, request, [responder](const auto& reply) { responder.answer(reply); });
      });
  serve_for_job<wire::SignalJob>([](Job& job, wire::SignalJob request, const auto& responder) {
    if (!job.started()) return responder.fail({Failure::Kind::failed, "the job has not started"});
    job.signal(request.signal, false);
    responder.reply({});
  });
  serve_for_job<wire::Subscribe>([](Job& job, wire::Subscribe request, const auto& responder) {
    if (job.started() && request.ranks && !request.ranks->empty() &&
        request.ranks->back() >= job.pids().size()) {
      return responder.fail(
          {Failure::Kind::invalid, "the job has no rank " + std::to_string(request.ranks->back())});
    }
    responder.answer(job.taps().open(responder.asker(), std::move(request)));
  });
  serve_for_job<wire::Unsubscribe>([](Job& job, wire::Unsubscribe request, const auto& responder) {
    job.taps().close(responder.asker(), request.tap)
        ? responder.reply({})
        : responder.fail({Failure::Kind::not_found, "no such subscription"});
  });
}

}  // namespace muster::core
