#include "tune/devices.hpp"

#include <algorithm>
#include <initializer_list>

#include "os/paths.hpp"

namespace muster::tune {

Devices find_devices(const std::string& root) {
  const auto paths = os::matching(root, "/{dev,dev/dri,sys/class/infiniband,sys/class/cxi}/*");
  const auto first = [&](std::initializer_list<std::string_view> prefixes) {
    const auto found = std::ranges::find_if(paths, [&](std::string_view path) {
      path.remove_prefix(root.size());
      return std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); });
    });
    return found == paths.end() ? "" : *found;
  };
  return {.fabric = first({"/sys/class/", "/dev/infiniband", "/dev/ipath", "/dev/hfi1", "/dev/cxi",
                           "/dev/kgni", "/dev/bxi"}),
          .gpu = first({"/dev/nvidia", "/dev/nvhost", "/dev/kfd", "/dev/dri/renderD", "/dev/dxg",
                        "/dev/accel", "/dev/neuron"}),
          .memory = first({"/dev/xpmem", "/dev/knem"})};
}

}  // namespace muster::tune
