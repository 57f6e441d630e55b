#include "os/topology.hpp"

#include <fmt/core.h>
#include <hwloc.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/cpu_limits.hpp"
#include "os/fd.hpp"
#include "os/files.hpp"
#include "plan/gpus.hpp"

// hwloc asks libudev only for the serial numbers of disks, and does without if it gets nothing.
// These spare every launch the loading of that library, and every host the need to have it.
extern "C" {
void* udev_new() { return nullptr; }
void* udev_unref(void* /*udev*/) { return nullptr; }
void* udev_device_new_from_subsystem_sysname(void* /*udev*/, const char* /*subsystem*/,
                                             const char* /*name*/) {
  return nullptr;
}
const char* udev_device_get_property_value(void* /*device*/, const char* /*key*/) {
  return nullptr;
}
void* udev_device_unref(void* /*device*/) { return nullptr; }
}

namespace muster::os {
namespace {

using plan::Level;
using Hwloc = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

// hwloc's plug-ins load X11, OpenCL and more, and only this variable keeps them out. It is put
// back at once, so that nothing inherits it.
Hwloc open_hwloc() {
  constexpr const char* name = "HWLOC_PLUGINS_PATH";
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment.
  const char* const value = std::getenv(name);
  const auto before = value == nullptr ? std::nullopt : std::optional<std::string>(value);
  ::setenv(name, "", 1);
  hwloc_topology_t topology = nullptr;
  const int result = hwloc_topology_init(&topology);
  before ? ::setenv(name, before->c_str(), 1) : ::unsetenv(name);
  // NOLINTEND(concurrency-mt-unsafe)
  check(result, "hwloc_topology_init");
  // This backend visits every CPU in turn to learn what Linux has already told.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  return {topology, hwloc_topology_destroy};
}

Hwloc open_hwloc_for_planning(bool devices) {
  Hwloc hwloc = open_hwloc();
  hwloc_topology_set_flags(hwloc.get(), HWLOC_TOPOLOGY_FLAG_NO_DISTANCES |
                                            HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS |
                                            HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
  if (devices) hwloc_topology_set_io_types_filter(hwloc.get(), HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  return hwloc;
}

IdSet ids_in(hwloc_const_bitmap_t bitmap) {
  IdSet ids;
  const int last = hwloc_bitmap_last(bitmap);
  for (int id = hwloc_bitmap_first(bitmap); id >= 0 && id <= last;
       id = hwloc_bitmap_next(bitmap, id)) {
    ids.insert(static_cast<IdSet::Id>(id));
  }
  return ids;
}

plan::Topology read_cpus(hwloc_topology_t hwloc) {
  constexpr std::array<std::pair<Level, hwloc_obj_type_t>, 6> levels{{
      {Level::core, HWLOC_OBJ_CORE},
      {Level::l1cache, HWLOC_OBJ_L1CACHE},
      {Level::l2cache, HWLOC_OBJ_L2CACHE},
      {Level::l3cache, HWLOC_OBJ_L3CACHE},
      {Level::numa, HWLOC_OBJ_NUMANODE},
      {Level::package, HWLOC_OBJ_PACKAGE},
  }};
  plan::Topology topology;
  topology.cpus = ids_in(hwloc_topology_get_allowed_cpuset(hwloc));
  for (const auto& [level, type] : levels) {
    for (hwloc_obj_t object = nullptr;
         (object = hwloc_get_next_obj_by_type(hwloc, type, object)) != nullptr;) {
      topology.objects.push_back(
          {level, level == Level::numa ? object->os_index : 0, ids_in(object->cpuset)});
    }
  }
  return topology;
}

std::optional<plan::Gpu::Vendor> gpu_vendor(const hwloc_obj_attr_u::hwloc_pcidev_attr_s& device) {
  const bool display = device.class_id >> 8 == 0x03;
  const bool accelerator = device.class_id >> 8 == 0x12;
  if (device.vendor_id == 0x10de && display) return plan::Gpu::Vendor::nvidia;
  if (device.vendor_id == 0x1002 && (display || accelerator)) return plan::Gpu::Vendor::amd;
  if (device.vendor_id == 0x8086 && display) return plan::Gpu::Vendor::intel;
  return std::nullopt;
}

// A container or a scheduler hides GPUs by denying their device files; the bus still shows them.
// Fills in the UUID, where the driver tells it.
bool is_usable(hwloc_obj_t device, plan::Gpu& gpu) {
  const auto& pci = device->attr->pcidev;
  const auto address =
      fmt::format("{:04x}:{:02x}:{:02x}.{}", pci.domain, pci.bus, pci.dev, pci.func);
  std::string file;
  if (gpu.vendor == plan::Gpu::Vendor::nvidia) {
    const std::string facts =
        try_read_file("/proc/driver/nvidia/gpus/" + address + "/information").value_or("");
    for (const std::string_view line : split(facts, '\n')) {
      const std::string value(trim(line.substr(line.find(':') + 1)));
      if (line.starts_with("GPU UUID:")) gpu.id = value;
      if (line.starts_with("Device Minor:")) file = "/dev/nvidia" + value;
    }
  }
  for (hwloc_obj_t child = device->io_first_child; child != nullptr && file.empty();
       child = child->next_sibling) {
    const std::string name = child->name == nullptr ? "" : child->name;
    if (name.starts_with("renderD")) file = "/dev/dri/" + name;
  }
  return ::access(file.c_str(), R_OK | W_OK) == 0;
}

std::vector<plan::Gpu> read_gpus(hwloc_topology_t hwloc) {
  std::map<std::array<unsigned, 4>, plan::Gpu> by_address;
  for (hwloc_obj_t device = nullptr; (device = hwloc_get_next_pcidev(hwloc, device)) != nullptr;) {
    const auto& pci = device->attr->pcidev;
    const auto vendor = gpu_vendor(pci);
    if (!vendor) continue;
    plan::Gpu gpu{*vendor, "", ids_in(hwloc_get_non_io_ancestor_obj(hwloc, device)->cpuset)};
    if (hwloc_topology_is_thissystem(hwloc) == 0 || is_usable(device, gpu)) {
      by_address[{pci.domain, pci.bus, pci.dev, pci.func}] = gpu;
    }
  }
  std::vector<plan::Gpu> gpus;
  gpus.reserve(by_address.size());
  for (const auto& [address, gpu] : by_address) gpus.push_back(gpu);
  return gpus;
}

// Without hwloc. With no objects at all, each CPU is a core.
plan::Topology count_cores(const IdSet& cpus) {
  const std::string folder = "/sys/devices/system/cpu/";
  plan::Topology topology{cpus};
  if (cpus.size() == 1 || try_read_file(folder + "smt/active") != "1\n") return topology;
  for (IdSet left = cpus; !left.empty();) {
    const auto siblings =
        try_read_file(fmt::format("{}cpu{}/topology/thread_siblings_list", folder, left.front()));
    IdSet core = IdSet::parse(siblings.value_or("")).value_or(IdSet{}) & left;
    core.insert(left.front());
    left.erase(core);
    topology.objects.push_back({Level::core, 0, core});
  }
  return topology;
}

plan::Topology discover_with_hwloc(const IdSet& cpus, bool devices,
                                   const Environment& environment) {
  const Hwloc hwloc = open_hwloc_for_planning(devices);
  // The affinity already lies inside the cpuset, so hwloc need not look for that.
  hwloc_topology_set_flags(
      hwloc.get(), hwloc_topology_get_flags(hwloc.get()) | HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (devices) {
    hwloc_topology_set_type_filter(hwloc.get(), HWLOC_OBJ_OS_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  const bool loaded = hwloc_topology_load(hwloc.get()) == 0;
  plan::Topology topology = loaded ? read_cpus(hwloc.get()) : plan::Topology{};
  // A sandbox's /sys, or a stale HWLOC_XMLFILE, may not show the CPUs that are really there.
  if (!topology.cpus.contains(cpus)) topology = count_cores(cpus);
  if (devices) {
    plan::find_visible_gpus(topology, loaded ? read_gpus(hwloc.get()) : std::vector<plan::Gpu>{},
                            environment);
  }
  return topology.within(cpus);
}

}  // namespace

plan::Topology discover_topology(plan::Detail detail, const Environment& environment) {
  const IdSet cpus = allowed_cpus();
  plan::Topology topology =
      detail == plan::Detail::count
          ? count_cores(cpus)
          : discover_with_hwloc(cpus, detail == plan::Detail::devices, environment);
  topology.quota = cpu_quota();
  return topology;
}

plan::Topology load_topology(const std::string& path, const Environment& environment) {
  const std::string xml = read_file(path);
  const Hwloc hwloc = open_hwloc_for_planning(true);
  if (hwloc_topology_set_xmlbuffer(hwloc.get(), xml.c_str(), static_cast<int>(xml.size() + 1)) <
          0 ||
      hwloc_topology_load(hwloc.get()) < 0) {
    throw UsageError(path + " is not a topology; `lstopo FILE.xml` writes one");
  }
  plan::Topology topology = read_cpus(hwloc.get());
  plan::find_visible_gpus(topology, read_gpus(hwloc.get()), environment);
  return topology.within(topology.cpus);
}

std::string topology_xml(bool with_pci_bus) {
  const Hwloc hwloc = open_hwloc();
  if (!with_pci_bus) {
    hwloc_topology_set_components(hwloc.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                  "linux:pci");
  }
  hwloc_topology_set_io_types_filter(hwloc.get(), HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  check(hwloc_topology_load(hwloc.get()), "cannot discover the topology");
  char* buffer = nullptr;
  int size = 0;
  check(hwloc_topology_export_xmlbuffer(hwloc.get(), &buffer, &size, 0),
        "cannot write the topology");
  std::string xml = buffer;
  hwloc_free_xmlbuffer(hwloc.get(), buffer);
  return xml;
}

}  // namespace muster::os
