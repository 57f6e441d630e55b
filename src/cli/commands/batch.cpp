#include <chrono>
#include <filesystem>

#include "cli/batch/runner.hpp"
#include "cli/commands/commands.hpp"
#include "cli/front/pool_access.hpp"
#include "cli/front/signals.hpp"
#include "cli/front/submission.hpp"
#include "cli/subcommand.hpp"
#include "core/head/verdict.hpp"
#include "os/files.hpp"

namespace muster::cli {
namespace {

struct BatchOptions {
  std::string file;
  std::string pool;
  std::string log;
  bool resume = false;
  std::vector<std::string> host_options;
  BatchRunner::Rules rules;
};

// Nothing if it printed the help.
std::optional<BatchOptions> parse_batch_options(Arguments arguments) {
  BatchOptions options;
  wire::Milliseconds timeout{};
  std::vector<std::string>& rest = options.host_options;
  if (!Subcommand("batch FILE",
                  "Runs many jobs, one a line, packed onto the slots. Without --pool, it takes a "
                  "launch's host options.")
           .optional("--pool", &options.pool, "Run them in this pool")
           .optional("--log", &options.log, "Add a record of each job to this file")
           .optional("--resume", &options.resume, "Skip the jobs that the log shows as succeeded")
           .optional("--retries", &options.rules.retries, "Run a failed job so many more times")
           .optional("--timeout", &timeout, "How long each job may take")
           .optional("--output-dir", &options.rules.output_folder,
                     "Write each job's output to LINE.out and LINE.err there")
           .keep_unknown(rest)
           .parse(arguments)) {
    return std::nullopt;
  }
  if (rest.empty()) throw UsageError("muster batch needs a file (see muster batch --help)");
  const auto file =
      rest.front() == "-" || !rest.front().starts_with('-') ? rest.begin() : rest.end() - 1;
  options.file = *file == "-" ? "/dev/stdin" : *file;
  rest.erase(file);
  if (options.resume && options.log.empty()) throw UsageError("--resume needs --log FILE");
  if (!options.pool.empty() && !rest.empty()) {
    throw UsageError("with --pool, the hosts are the pool's, so '" + rest.front() +
                     "' can't be used");
  }
  if (timeout.count() > 0) options.rules.timeout = timeout;
  return options;
}

PoolAccess pool_for(const BatchOptions& options, plan::Detail detail) {
  if (!options.pool.empty()) return PoolAccess(options.pool);
  wire::PoolSpec pool = parse_pool(options.host_options, own_surroundings());
  pool.start.detail = detail;
  return {std::move(pool), true, detail};
}

// Waits for the pool's hosts, and counts their slots.
std::size_t await_slots(PoolAccess& pool, SignalRelay& signals, bool own) {
  const Handle relay = signals.relay(pool.loop(), [](int signal) {
    if (core::ends_job(signal))
      throw Error("the batch was interrupted", status::signal_base + signal);
  });
  const auto status = pool.link().try_ask(wire::AskStatus{});
  if (!status) throw pool.loss(status.failure());
  if (const auto loss = first_lost_host(*status); loss && own) throw Error(*loss);
  return status->slots();
}

}  // namespace

int batch_command(Arguments arguments) {
  auto options = parse_batch_options(arguments);
  if (!options) return 0;
  BatchRunner::Rules& rules = options->rules;
  rules.surroundings = own_surroundings();
  rules.surroundings.in_batch = true;
  const Batch batch = parse_batch(os::read_file(options->file), options->file, rules.surroundings);
  std::error_code ignored;  // Opening the first file says what is wrong.
  if (!rules.output_folder.empty())
    std::filesystem::create_directories(rules.output_folder, ignored);

  SignalRelay signals;
  PoolAccess pool = pool_for(*options, batch.detail);
  // Only now, or the pool's head would hold the log's lock as well.
  const auto log = options->log.empty() ? nullptr : std::make_unique<BatchLog>(options->log);
  std::vector<const BatchJob*> jobs;
  for (const BatchJob& job : batch.jobs) {
    if (!options->resume || !log->history().has_succeeded(job)) jobs.push_back(&job);
  }
  const std::size_t slots = await_slots(pool, signals, options->pool.empty());
  for (const auto& [line, shape] : batch.shapes) {
    pool.link().ask(options->file + ":" + std::to_string(line), shape);
  }
  if (log) log->begin(options->file, batch.jobs.size(), options->resume);

  const Duration began = pool.loop().now();
  BatchProgress progress(options->file, batch.jobs.size(), batch.jobs.size() - jobs.size());
  std::optional<int> stopped;
  std::optional<Failure> failure;
  {
    BatchRunner runner(pool.link(), std::move(rules), progress, log.get());
    const Handle relay = signals.relay(pool.loop(), [&](int signal) { runner.signal(signal); });
    runner.run(jobs, slots);
    stopped = runner.stopped();
    failure = runner.pool_failure();
  }
  complain(progress.summary(pool.loop().now() - began));
  if (failure && !stopped) throw pool.loss(*failure);
  pool.close();
  return signals.conclude(stopped.value_or(progress.all_succeeded() ? 0 : 1));
}

}  // namespace muster::cli
