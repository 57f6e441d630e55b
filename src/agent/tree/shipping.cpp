#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <set>

#include "agent/features.hpp"
#include "agent/tree/download.hpp"
#include "agent/tree/piece_relay.hpp"
#include "base/text.hpp"
#include "os/self.hpp"

// --bcast and --preload-files.
namespace muster::agent {
namespace {

namespace fs = std::filesystem;

bool same_content(const fs::path& one, const fs::path& other) {
  using Letters = std::istreambuf_iterator<char>;
  std::ifstream first(one, std::ios::binary);
  std::ifstream second(other, std::ios::binary);
  return fs::file_size(one) == fs::file_size(other) &&
         std::equal(Letters(first), Letters(), Letters(second), Letters());
}

// Brings a job's files to this host before its ranks start.
class Shipment final : public JobHooks {
 public:
  Shipment(const Context& context, LocalJob& job) : context_(context), job_(job) {}
  Shipment(const Shipment&) = delete;
  Shipment& operator=(const Shipment&) = delete;

  // A folder that the ranks have put something in stays.
  ~Shipment() override {
    std::error_code stays;
    std::for_each(placed_.rbegin(), placed_.rend(),
                  [&](const auto& path) { fs::remove(path, stays); });
    if (!work_.empty() && !fs::is_empty(work_, stays) && !stays) keep_work();
  }

  void before_start(const std::function<void()>& go) override {
    go_ = go;
    attempt([this] {
      list_parcels();
      fetch_next();
    });
  }

 private:
  struct Parcel {
    wire::ReadPiece source;
    fs::path copy;
    std::set<fs::path> places;  // Where the ranks expect it.
  };

  // Out of the job's folder, which is about to go.
  void keep_work() const {
    const fs::path own = context_.folders.path(Folders::In::temporary);
    const fs::path kept = own.parent_path() / fmt::format("muster-output-{}-{}", job_.launch.label,
                                                          os::random_token(6));
    std::error_code error;
    fs::permissions(work_, fs::perms::owner_all, error);
    fs::rename(work_, kept, error);
    const std::string fate = error ? "is lost: " + error.message() : "is in " + kept.string();
    const std::string host = job_.launch.plan.host_names().at(job_.node);
    const std::string text = fmt::format(
        "muster: host {} lacks the working directory; what the ranks wrote there {}", host, fate);
    context_.messenger.send(Name::head(), wire::Notice{job_.launch.job, "", text});
  }

  void list_parcels() {
    wire::JobSpec& spec = job_.launch.spec;
    const fs::path folder = context_.folders.make(Folders::In::temporary, job_.launch.job);
    std::set<std::uint32_t> sections;
    for (const Rank rank : job_.ranks) sections.insert(job_.launch.plan.app_of(rank));
    for (const std::string& file : spec.ship_files) {
      parcels_.push_back(
          {{job_.launch.job, file}, folder / fmt::format("file{}", parcels_.size())});
    }
    for (const std::uint32_t section : sections) {
      plan::App& app = spec.apps[section];
      const fs::path origin = app.directory;
      if (spec.ship_programs && !context_.is_head()) {
        ship_program(app, folder / fmt::format("program{}", section));
      }
      if (!context_.is_head() && !fs::is_directory(origin)) {
        app.directory = work_ = folder / "work";
        fs::create_directory(work_);
      }
      for (Parcel& parcel : std::ranges::subrange(parcels_.begin(),
                                                  parcels_.begin() + std::ssize(spec.ship_files))) {
        const fs::path file = fs::path(parcel.source.name).lexically_normal();
        const fs::path below = file.lexically_relative(origin);
        const bool outside = below.empty() || *below.begin() == "..";
        if (context_.is_head() && !outside && fs::is_regular_file(file)) continue;
        parcel.places.insert(app.directory / (outside ? file.filename() : below));
      }
    }
    std::erase_if(parcels_, [](const Parcel& parcel) {
      return !parcel.source.search_path && parcel.places.empty();
    });
  }

  void ship_program(plan::App& app, const fs::path& folder) {
    std::vector<std::string> search = app.search_path;
    search.push_back(lookup(app.environment, "PATH")
                         .value_or(job_.launch.spec.environment.find("PATH").value_or("/usr/bin")));
    fs::create_directory(folder);
    std::string& name = app.argv.front();
    parcels_.push_back({{job_.launch.job, name, app.directory, join(search, ":")},
                        folder / fs::path(name).filename()});
    name = parcels_.back().copy;
  }

  void fetch_next() {
    if (parcels_.empty()) return go_();
    download_ =
        std::make_unique<Download>(context_.messenger, parcels_.front().source,
                                   parcels_.front().copy, [this](const Result<wire::Done>& result) {
                                     if (!result) return fail(result.failure());
                                     attempt([this] {
                                       for (const fs::path& place : parcels_.front().places)
                                         put(parcels_.front().copy, place);
                                       parcels_.pop_front();
                                       fetch_next();
                                     });
                                   });
  }

  // Hosts may share the folder after all, so the file appears whole or not at all, and is never
  // replaced.
  void put(const fs::path& copy, const fs::path& place) {
    if (!fs::exists(place)) {
      make_folder(place.parent_path());
      const fs::path draft =
          placed_.emplace_back(place.parent_path() / (".muster-" + os::random_token(12)));
      std::error_code error;
      fs::create_hard_link(copy, draft, error);
      if (error) fs::copy_file(copy, draft);
      fs::create_hard_link(draft, place, error);
      if (error && !fs::exists(place)) fs::rename(draft, place, error);  // It has no hard links.
      fs::remove(draft);
      if (!error) return void(placed_.push_back(place));
    }
    if (!same_content(copy, place)) {
      throw Error(place.string() + " is there already, with other content (--preload-files)");
    }
  }

  void make_folder(const fs::path& folder) {
    if (fs::exists(folder)) return;
    make_folder(folder.parent_path());
    if (fs::create_directory(folder)) placed_.push_back(folder);
  }

  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::runtime_error& error) {
      fail({.message = error.what()});
    }
  }

  void fail(const Failure& failure) {
    const wire::JobFault fault{
        .job = job_.launch.job,
        .ranks = IdSet::of(job_.ranks),
        .status = failure.kind == Failure::Kind::not_found ? status::not_found
                  : failure.kind == Failure::Kind::denied  ? status::not_executable
                                                           : status::internal,
        .cause = "could not start: " + failure.message};

    context_.messenger.send(Name::head(), fault);
  }

  const Context& context_;
  LocalJob& job_;
  std::function<void()> go_;
  std::deque<Parcel> parcels_;
  std::unique_ptr<Download> download_;
  std::vector<fs::path> placed_;
  fs::path work_;  // Stands in for a working directory that this host lacks.
};

class Shipping final : public Feature {
 public:
  explicit Shipping(const Context& context) : context_(context), relay_(context.messenger) {}

  std::unique_ptr<JobHooks> join(LocalJob& job) override {
    if (!job.launch.spec.ship_programs && job.launch.spec.ship_files.empty()) return nullptr;
    return std::make_unique<Shipment>(context_, job);
  }

 private:
  const Context& context_;
  PieceRelay relay_;
};

}  // namespace

std::unique_ptr<Feature> make_shipping(const Context& context) {
  return std::make_unique<Shipping>(context);
}

}  // namespace muster::agent
