#include <deque>

#include "base/text.hpp"
#include "pmix/job_facts.hpp"
#include "pmix/upcalls/upcalls.hpp"
#include "wire/tools.hpp"
#include "wire/wire_up.hpp"

namespace muster::pmix {
namespace {

// Answers a client's questions one after the other. Those that have no answer are left out.
class Inquiry : public std::enable_shared_from_this<Inquiry> {
 public:
  struct Question {
    std::string key;
    std::string job;  // The one that it is about: the asker's, unless another is named.
    std::string set;
  };

  Inquiry(std::deque<Question> questions, pmix_info_cbfunc_t callback, void* data)
      : questions_(std::move(questions)),
        asked_(questions_.size()),
        callback_(callback),
        data_(data) {}

  void go_on(Server& server) {
    while (!questions_.empty()) {
      const Question question = std::move(questions_.front());
      questions_.pop_front();
      const auto name = JobName::parse(question.job);
      if (question.key == PMIX_QUERY_NAMESPACES) return list_jobs(server);
      if (name &&
          (question.key == PMIX_QUERY_PROC_TABLE || question.key == PMIX_QUERY_LOCAL_PROC_TABLE)) {
        return list_ranks(server, question.key, *name);
      }
      // libpmix 5 doesn't say who asks. A family with process sets has the helper to itself.
      const Job* const job = name ? server.jobs().find(question.job) : server.jobs().oldest_here();
      if (job != nullptr) describe_sets(question, *job);
    }
    const pmix_status_t some =
        answers_.count() == asked_ ? PMIX_SUCCESS : PMIX_QUERY_PARTIAL_SUCCESS;
    const pmix_status_t status = answers_.count() == 0 ? PMIX_ERR_NOT_FOUND : some;
    server.library().answer(callback_, data_, status, std::move(answers_));
  }

 private:
  void describe_sets(const Question& question, const Job& job) {
    auto sets = process_sets(job.launch);
    if (question.key == PMIX_QUERY_NUM_PSETS) {
      answers_.size(question.key, sets.size());
    } else if (question.key == PMIX_QUERY_PSET_NAMES) {
      std::vector<std::string> names;
      names.reserve(sets.size());
      for (const auto& [name, ranks] : sets) names.push_back(name);
      answers_.text(question.key, join(names, ","));
    } else if (question.key == PMIX_QUERY_PSET_MEMBERSHIP && sets.contains(question.set)) {
      std::vector<pmix_proc_t> members;
      for (const Rank rank : sets[question.set])
        members.push_back(Proc{job.name.text(), rank}.raw());
      answers_.array(question.key, PMIX_PROC, std::move(members));
    }
  }

  void list_jobs(Server& server) {
    server.messenger().request(Name::head(), wire::ListJobs{},
                               [&server, self = shared_from_this()](const auto& list) {
                                 if (!list) return self->go_on(server);
                                 IdSet jobs;
                                 for (const wire::JobSummary& job : list->jobs)
                                   jobs.insert(job.job);
                                 self->name_jobs(server, jobs, {});
                               });
  }

  void name_jobs(Server& server, IdSet jobs, std::vector<std::string> names) {
    if (jobs.empty()) {
      answers_.text(PMIX_QUERY_NAMESPACES, join(names, ","));
      return go_on(server);
    }
    const JobId job = jobs.front();
    jobs.erase(job);
    server.messenger().request(Name::head(), wire::DescribeJob{job},
                               [&server, self = shared_from_this(), jobs = std::move(jobs),
                                names = std::move(names)](const auto& launch) mutable {
                                 if (launch) names.push_back(JobName::of(*launch).text());
                                 self->name_jobs(server, std::move(jobs), std::move(names));
                               });
  }

  void list_ranks(Server& server, const std::string& key, const JobName& name) {
    server.messenger().request(
        Name::head(), wire::ListRanks{name.job},
        [=, &server, self = shared_from_this()](const Result<wire::ListRanks::Reply>& list) {
          if (list) self->add_table(key, name, list->ranks, server.host_name());
          self->go_on(server);
        });
  }

  void add_table(const std::string& key, const JobName& name,
                 const std::vector<wire::RankSummary>& ranks, const std::string& own_host) {
    std::vector<pmix_proc_info_t> table;
    for (const wire::RankSummary& rank : ranks) {
      if (key == PMIX_QUERY_LOCAL_PROC_TABLE && rank.host != own_host) continue;
      table.push_back({.proc = Proc{name.text(), rank.rank}.raw(),
                       .hostname = answers_.keep(rank.host).data(),
                       .executable_name = answers_.keep(rank.program).data(),
                       .pid = rank.pid,
                       .state = static_cast<pmix_proc_state_t>(
                           rank.pid == 0 ? PMIX_PROC_STATE_TERMINATED : PMIX_PROC_STATE_RUNNING)});
    }
    answers_.array(key, PMIX_PROC_INFO, std::move(table));
  }

  std::deque<Question> questions_;
  std::size_t asked_;
  pmix_info_cbfunc_t callback_;
  void* data_;
  Infos answers_;
};

pmix_status_t on_query(pmix_proc_t* client, pmix_query_t* queries, std::size_t count,
                       pmix_info_cbfunc_t callback, void* data) {
  std::deque<Inquiry::Question> questions;
  for (const pmix_query_t& query : std::span(queries, count)) {
    const Directives qualifiers(query.qualifiers, query.nqual);
    for (std::string& key : strings_of(query.keys)) {
      questions.push_back({std::move(key), qualifiers.text(PMIX_NSPACE).value_or(client->nspace),
                           qualifiers.text(PMIX_PSET_NAME).value_or("")});
    }
  }
  const auto inquiry = std::make_shared<Inquiry>(std::move(questions), callback, data);
  Server::defer([inquiry](Server& server) { inquiry->go_on(server); });
  return PMIX_SUCCESS;
}

}  // namespace

void offer_queries(pmix_server_module_t& upcalls) { upcalls.query = on_query; }

}  // namespace muster::pmix
