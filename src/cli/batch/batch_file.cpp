#include "cli/batch/batch_file.hpp"

#include <unordered_map>

#include "base/error.hpp"
#include "base/text_file.hpp"

namespace muster::cli {

Batch parse_batch(std::string_view text, std::string_view name, const Surroundings& surroundings) {
  Batch batch;
  std::unordered_map<std::string, std::uint32_t> seen;
  for_each_line(text, name, [&](std::string_view line, std::size_t number) {
    const std::vector<std::string> words = split_words(line);
    std::string command = quote_words(words);
    const std::uint32_t repeat = seen[command]++;
    if (repeat == 0 && parse_batch_job(words, surroundings).policy.gpus_per_rank > 0) {
      batch.detail = plan::Detail::devices;
    }
    batch.jobs.push_back({number, std::move(command), repeat});
  });
  return batch;
}

wire::JobSpec parse_batch_job(const std::vector<std::string>& words,
                              const Surroundings& surroundings) {
  Launch launch = parse_launch(words, surroundings);
  if (launch.printout || launch.dry_run || launch.report || !launch.trace_file.empty() ||
      launch.pool_name) {
    throw UsageError(
        "a line of a batch can't have --help, --version, --dry-run, --report, --trace or --pool");
  }
  launch.job.input.to = wire::InputSpec::To::none;
  return std::move(launch.job);
}

}  // namespace muster::cli
