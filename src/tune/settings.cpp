#include "tune/settings.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"
#include "tune/mca.hpp"

namespace muster::tune {
namespace {

constexpr const char* tuned_record = "MUSTER_TUNED";  // "NAME;ours;theirs|NAME;ours|..."

// The 30 of "libmpi.so.40.30.4".
std::optional<int> minor_version(const MpiLibrary& library, std::string_view major) {
  const auto pieces = split(os::name_of(library.path), '.');
  return pieces.size() == 5 && pieces[2] == major ? parse_number<int>(pieces[3]) : std::nullopt;
}

// Open MPI 5 is version 40.40 of the library. Some before it run on UCX even with no fabric.
bool may_prefer_ucx(const MpiLibrary& library) {
  return library.family == MpiLibrary::Family::open_mpi && minor_version(library, "40") < 40;
}

// MPICH 4.0 is version 12.2 of the library. Later ones ask for the topology through PMI.
bool discovers_topology(const MpiLibrary& library) {
  return library.family == MpiLibrary::Family::mpich && library.linkage.needs("libhwloc.so.15") &&
         minor_version(library, "12").value_or(3) < 3;
}

class Decider {
 public:
  Decider(const Invocation& invocation, const Survey& survey, const Devices& devices)
      : invocation_(invocation), survey_(survey), devices_(devices) {}

  std::vector<Decision> take() { return std::move(decisions_); }

  void open_mpi() {
    std::vector<McaParameters> possible;
    std::string objection;
    for (const MpiLibrary& library : survey_.libraries) {
      if (library.family != MpiLibrary::Family::open_mpi) continue;
      const auto more = McaParameters::of(library.path, invocation_.environment);
      if (more.empty())
        objection = "there is no telling which MCA files " + library.path + " reads";
      possible.insert(possible.end(), more.begin(), more.end());
    }
    exclude("shmem", {"posix", "sysv"}, possible, objection,
            "their probes leave files behind if a rank is killed", [](const McaParameters& mca) {
              return mca.rules_out("shmem", "mmap") || mca.sets("shmem_mmap_priority");
            });
    if (objection.empty()) objection = has({devices_.fabric});
    if (objection.empty()) objection = given("FI_");
    // Without ob1, or without its own transports, what would be left out is what carries the job.
    exclude("mtl", {"ofi", "psm", "psm2"}, possible, objection, no_fabric,
            [](const McaParameters& mca) {
              return mca.rules_out("pml", "ob1") || mca.asks_for("cm") || mca.asks_for("ofi");
            });
    exclude("btl", {"ofi", "openib", "uct", "usnic"}, possible, objection, no_fabric,
            [](const McaParameters& mca) {
              return mca.rules_out("btl", "tcp") || mca.rules_out("btl", "sm") ||
                     mca.rules_out("btl", "vader");
            });
    if (std::ranges::any_of(survey_.libraries, may_prefer_ucx)) return;
    if (objection.empty()) objection = has({devices_.gpu});
    if (objection.empty()) objection = given("UCX_");
    exclude("pml", {"ucx"}, possible, objection, no_fabric,
            [](const McaParameters& mca) { return mca.rules_out("pml", "ob1"); });
  }

  void ucx() {
    std::string objection = has({devices_.fabric, devices_.gpu, devices_.memory});
    if (objection.empty()) objection = given("UCX_MEM_");
    std::vector<std::string> folders{"/etc/ucx", invocation_.directory};
    for (const char* const name : {"HOME", "UCX_CONFIG_DIR"}) {
      if (auto folder = lookup(invocation_.environment, name)) folders.push_back(*folder);
    }
    for (const MpiLibrary& library : survey_.libraries) {
      folders.push_back(os::folder_of(os::folder_of(library.path)) + "/etc/ucx");
    }
    for (const std::string& folder : folders) {
      const std::string path = folder + "/ucx.conf";
      const std::string text =
          os::is_regular_file(path) ? os::try_read_file(path).value_or("") : "";
      if (("\n" + text).find("\nUCX_MEM_") != std::string::npos) objection = path + " has a say";
    }
    settle("UCX_MEM_EVENTS", "no", objection, "no device here needs UCX's memory hooks");
  }

  void libfabric() {
    std::string objection = has({devices_.fabric});
    if (objection.empty()) objection = given("FI_PROVIDER");
    if (objection.empty()) objection = given("MPIR_CVAR_OFI_USE_PROVIDER");
    if (objection.empty() && os::is_regular_file("/etc/libfabric.conf")) {
      objection = "/etc/libfabric.conf has a say";
    }
    settle("FI_PROVIDER", "^efa,opx,psm2,verbs", objection, no_fabric);
  }

  void hwloc(const std::function<std::string()>& topology_file) {
    std::string objection = has({devices_.gpu});
    if (objection.empty()) objection = given("HWLOC_");
    if (objection.empty() && survey_.uses_hwloc) objection = "the program uses hwloc itself";
    std::string plugins = "hwloc_cuda,hwloc_gl,hwloc_levelzero,hwloc_nvml,hwloc_opencl,hwloc_rsmi";
    if (std::ranges::any_of(survey_.libraries, discovers_topology)) {
      std::string path;
      std::string obstacle = objection.empty() ? has({devices_.fabric}) : objection;
      try {
        if (obstacle.empty()) path = topology_file();
      } catch (const Error& error) {
        obstacle = error.what();
      }
      settle("HWLOC_XMLFILE", path, obstacle, "each rank would discover the topology again");
      if (obstacle.empty()) {
        settle("HWLOC_THISSYSTEM", "1", "", "that file describes this host");
        plugins += ",hwloc_pci,hwloc_xml_libxml";  // The file needs neither.
      }
    }
    settle("HWLOC_PLUGINS_BLACKLIST", plugins, objection, "this host has no GPU");
  }

 private:
  static constexpr const char* no_fabric = "this host has no fabric device";

  static std::string has(std::initializer_list<std::string> devices) {
    for (const std::string& device : devices) {
      if (!device.empty()) return "this host has " + device;
    }
    return {};
  }

  [[nodiscard]] std::string given(std::string_view prefix) const {
    const auto next = invocation_.environment.lower_bound(prefix);
    const bool found = next != invocation_.environment.end() && next->first.starts_with(prefix);
    return found ? next->first + " is set" : "";
  }

  void settle(const std::string& name, const std::string& value, const std::string& objection,
              const std::string& why) {
    decisions_.push_back(objection.empty() ? Decision{name, value, why}
                                           : Decision{name, "", objection});
  }

  // The variable replaces what the files say, so it must repeat that, and suit them all.
  void exclude(const std::string& framework, const std::set<std::string>& components,
               const std::vector<McaParameters>& possible, std::string objection, const char* why,
               bool (*relies_on_them)(const McaParameters&)) {
    std::set<std::set<std::string>> lists;
    for (const McaParameters& mca : possible) {
      auto unwanted = components;
      std::erase_if(unwanted,
                    [&](const std::string& component) { return mca.asks_for(component); });
      const auto list = mca.excluding(framework, unwanted);
      if (list && !list->empty() && !relies_on_them(mca)) {
        lists.insert(*list);
      } else if (objection.empty()) {
        objection = "the MCA parameters choose the transport";
      }
    }
    if (objection.empty() && lists.size() > 1) objection = "the MCA files in question differ";
    const std::string value =
        lists.empty() ? "" : "^" + join({lists.begin()->begin(), lists.begin()->end()}, ",");
    settle("OMPI_MCA_" + framework, value, objection, why);
  }

  const Invocation& invocation_;
  const Survey& survey_;
  const Devices& devices_;
  std::vector<Decision> decisions_;
};

}  // namespace

std::vector<Decision> decide(const Invocation& invocation, const Survey& survey,
                             const Devices& devices,
                             const std::function<std::string()>& topology_file) {
  const auto any = [&](MpiLibrary::Family family, std::string_view needing) {
    return std::ranges::any_of(survey.libraries, [&](const MpiLibrary& library) {
      return library.family == family && library.linkage.needs(needing);
    });
  };
  if (survey.libraries.empty()) return {};
  if (!survey.doubt.empty()) {
    return {{"everything", "",
             "the command may configure the MPI itself, with '" + survey.doubt + "'"}};
  }
  Decider decider(invocation, survey, devices);
  if (any(MpiLibrary::Family::open_mpi, "")) decider.open_mpi();
  if (any(MpiLibrary::Family::mpich, "libfabric")) decider.libfabric();
  decider.ucx();
  decider.hwloc(topology_file);
  return decider.take();
}

void yield_folders(const Survey& survey, const std::string& ours, Environment& environment) {
  constexpr std::string_view prefix = "OMPI_MCA_";
  Environment given;
  std::erase_if(environment, [&](const auto& entry) {
    return entry.first.starts_with(prefix) && entry.second.starts_with(ours) &&
           given.insert(entry).second;
  });
  for (const MpiLibrary& library : survey.libraries) {
    if (library.family != MpiLibrary::Family::open_mpi) continue;
    for (const McaParameters& mca : McaParameters::of(library.path, environment)) {
      std::erase_if(given,
                    [&](const auto& entry) { return mca.sets(entry.first.substr(prefix.size())); });
    }
  }
  environment.merge(given);
}

void apply(const std::vector<Decision>& decisions, Environment& environment) {
  std::vector<std::string> record;
  for (const auto& [name, value, why] : decisions) {
    if (value.empty()) continue;
    const auto theirs = lookup(environment, name);
    record.push_back(name + ";" + value + (theirs ? ";" + *theirs : ""));
    environment[name] = value;
  }
  if (!record.empty()) environment[tuned_record] = join(record, "|");
}

void undo(Environment& environment) {
  const auto record = environment.extract(tuned_record);
  if (!record) return;
  for (const std::string_view entry : split(record.mapped(), '|')) {
    const auto fields = split(entry, ';');
    const auto variable = environment.find(fields[0]);
    if (fields.size() < 2 || variable == environment.end() || variable->second != fields[1])
      continue;
    fields.size() > 2 ? void(variable->second = fields[2]) : void(environment.erase(variable));
  }
}

}  // namespace muster::tune
