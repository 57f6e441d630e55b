#include "plan/gpus.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace muster::plan {
namespace {

using Vendor = Gpu::Vendor;

constexpr const char* cuda_variable = "CUDA_VISIBLE_DEVICES";
constexpr const char* rocr_variable = "ROCR_VISIBLE_DEVICES";
constexpr const char* hip_variable = "HIP_VISIBLE_DEVICES";  // Counts among those ROCr shows.
constexpr const char* level_zero_variable = "ZE_AFFINITY_MASK";

const char* variable_of(Vendor vendor) {
  if (vendor == Vendor::nvidia) return cuda_variable;
  return vendor == Vendor::amd ? rocr_variable : level_zero_variable;
}

// Intel comes last, because its GPU is often only the one inside the processor.
Vendor choose_vendor(const std::vector<Gpu>& installed, const Environment& environment) {
  if (!installed.empty()) return std::min_element(installed.begin(), installed.end())->vendor;
  if (environment.contains(cuda_variable) && !environment.contains(hip_variable)) {
    return Vendor::nvidia;
  }
  const bool amd = environment.contains(rocr_variable) || environment.contains(hip_variable);
  return amd ? Vendor::amd : Vendor::intel;
}

// As in the runtimes, the list ends at the first entry that names no device. Where the bus shows
// no GPU at all, as in some sandboxes, the list is believed.
std::vector<Gpu> listed_gpus(std::string_view list, const std::vector<Gpu>& known, const Gpu& blank,
                             bool keep_ids) {
  std::vector<Gpu> chosen;
  for (const std::string_view item : split(list, ',')) {
    const std::string_view id = trim(item);
    const auto index = parse_number<std::size_t>(id.substr(0, id.find('.')));  // "1.0" is a tile.
    if (index ? !known.empty() && *index >= known.size()
              : !id.starts_with("GPU-") && !id.starts_with("MIG-")) {
      break;
    }
    const auto found = index && !known.empty()
                           ? known.begin() + static_cast<std::ptrdiff_t>(*index)
                           : std::find_if(known.begin(), known.end(),
                                          [&](const Gpu& gpu) { return gpu.id.starts_with(id); });
    Gpu gpu = found == known.end() ? blank : *found;
    if (!keep_ids || found == known.end()) gpu.id = id;
    if (std::find(chosen.begin(), chosen.end(), gpu) == chosen.end()) chosen.push_back(gpu);
  }
  return chosen;
}

}  // namespace

void find_visible_gpus(Topology& topology, const std::vector<Gpu>& installed,
                       const Environment& environment) {
  const Gpu blank{choose_vendor(installed, environment), "", topology.cpus};
  std::vector<Gpu>& gpus = topology.gpus;
  std::copy_if(installed.begin(), installed.end(), std::back_inserter(gpus),
               [&](const Gpu& gpu) { return gpu.vendor == blank.vendor; });
  const auto read = [&](const char* name) {
    auto list = lookup(environment, name);
    if (list) topology.gpu_variables[name] = *list;
    return list;
  };
  const auto list = read(variable_of(blank.vendor));
  if (list) {
    gpus = listed_gpus(*list, gpus, blank, false);
  } else {
    for (std::size_t index = 0; index < gpus.size(); ++index)
      gpus[index].id = std::to_string(index);
  }
  if (blank.vendor != Vendor::amd || (list && gpus.empty())) return;
  const auto hip = read(hip_variable);
  const auto cuda = read(cuda_variable);  // HIP takes this one, too.
  if (hip || cuda) gpus = listed_gpus(hip ? *hip : *cuda, gpus, blank, true);
}

Environment gpu_environment(const Topology& topology, const IdSet& gpus) {
  std::vector<std::string> ids;
  std::vector<std::string> places;
  for (const auto index : gpus) {
    places.push_back(std::to_string(ids.size()));
    ids.push_back(topology.gpus.at(index).id);
  }
  const Vendor vendor = topology.gpus.at(gpus.front()).vendor;
  Environment environment;
  for (const auto& [name, list] : topology.gpu_variables) environment[name] = join(places, ",");
  environment[variable_of(vendor)] = join(ids, ",");
  // The numbers are Muster's own, which follow the bus.
  if (topology.gpu_variables.empty()) {
    if (vendor == Vendor::nvidia) environment["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID";
    if (vendor == Vendor::intel) {
      environment["ZE_ENABLE_PCI_ID_DEVICE_ORDER"] = "1";
      environment["ZE_FLAT_DEVICE_HIERARCHY"] = "COMPOSITE";
    }
  }
  return environment;
}

}  // namespace muster::plan
