#pragma once

#include <string>

namespace muster::tune {

// The hardware that MPIs probe for. Each is the path of one such device, or empty if there is none.
struct Devices {
  std::string fabric;  // InfiniBand, RoCE, EFA, Omni-Path, Slingshot and the like.
  std::string gpu;
  std::string memory;  // XPMEM or KNEM, which keep track of a process's pages.
};

// `root` stands for "/".
Devices find_devices(const std::string& root = "");

}  // namespace muster::tune
