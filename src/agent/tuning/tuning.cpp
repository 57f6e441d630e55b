#include <fmt/core.h>

#include "agent/features.hpp"
#include "agent/tuning/topology_file.hpp"
#include "tune/settings.hpp"

namespace muster::agent {
namespace {

class TuningJob final : public JobHooks {
 public:
  TuningJob(const Context& context, const wire::Launch& launch)
      : context_(context), launch_(launch) {}

  void prepare_app(std::uint32_t app, const std::string& program,
                   Environment& environment) override {
    tune::undo(environment);
    const plan::App& section = launch_.spec.apps[app];
    const tune::Invocation invocation{program, section.argv, section.directory, environment};
    const tune::Survey survey = tune::survey(invocation);
    tune::yield_folders(survey, context_.folders.path(Folders::In::shared_memory), environment);
    if (!launch_.spec.tune) return;
    if (survey.libraries.empty()) return say(section, "no MPI found in it, so nothing is set");
    for (const tune::MpiLibrary& library : survey.libraries) say(section, "uses " + library.path);

    const auto decisions = tune::decide(invocation, survey, tune::find_devices(),
                                        [this] { return make_topology_file(context_.folders); });
    for (const auto& [name, value, why] : decisions) {
      say(section, value.empty() ? fmt::format("left {} alone: {}", name, why)
                                 : fmt::format("set {}={}: {}", name, value, why));
    }
    tune::apply(decisions, environment);
  }

 private:
  // Hosts that say the same are heard once.
  void say(const plan::App& section, const std::string& what) const {
    if (!launch_.spec.verbose) return;
    const std::string line = fmt::format("muster: start-up of {}: {}", section.argv.front(), what);
    const bool per_host = what.starts_with("set HWLOC_XMLFILE");
    context_.messenger.send(Name::head(),
                            wire::Notice{launch_.job, per_host ? "topology" : line, line});
  }

  const Context& context_;
  const wire::Launch& launch_;
};

class TuningFeature final : public Feature {
 public:
  explicit TuningFeature(const Context& context) : context_(context) {}
  std::unique_ptr<JobHooks> join(LocalJob& job) override {
    return std::make_unique<TuningJob>(context_, job.launch);
  }

 private:
  const Context& context_;
};

}  // namespace

std::unique_ptr<Feature> make_tuning(const Context& context) {
  return std::make_unique<TuningFeature>(context);
}

}  // namespace muster::agent
