#include "cli/batch/batch_file.hpp"

#include <set>
#include <unordered_map>

#include "base/error.hpp"
#include "base/text_file.hpp"

namespace muster::cli {
namespace {

wire::CheckFit shape_of(const wire::JobSpec& job) {
  wire::CheckFit shape{.policy = job.policy};
  for (const plan::App& app : job.apps) {
    shape.apps.push_back({.argv = {"the job"}, .count = app.count, .hosts = app.hosts});
  }
  return shape;
}

}  // namespace

Batch parse_batch(std::string_view text, std::string_view name, const Surroundings& surroundings) {
  Batch batch;
  std::unordered_map<std::string, std::uint32_t> seen;
  std::set<Bytes> shapes;
  for_each_line(text, name, [&](std::string_view line, std::size_t number) {
    const std::vector<std::string> words = split_words(line);
    std::string command = quote_words(words);
    const std::uint32_t repeat = seen[command]++;
    batch.jobs.push_back({number, std::move(command), repeat});
    if (repeat > 0) return;
    wire::CheckFit shape = shape_of(parse_batch_job(words, surroundings));
    if (shape.policy.gpus_per_rank > 0) batch.detail = plan::Detail::devices;
    if (shapes.insert(wire::encode(shape)).second) batch.shapes[number] = std::move(shape);
  });
  return batch;
}

wire::JobSpec parse_batch_job(const std::vector<std::string>& words,
                              const Surroundings& surroundings) {
  Launch launch = parse_launch(words, surroundings);

  launch.job.input.to = wire::InputSpec::To::none;
  return std::move(launch.job);
}

}  // namespace muster::cli
