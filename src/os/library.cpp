#include "os/library.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace muster::os {

Library::Library(const std::string& name)
    : name_(name), handle_(::dlopen(name.c_str(), RTLD_LAZY | RTLD_GLOBAL)) {
  if (handle_ == nullptr) throw Error(std::string("cannot load ") + ::dlerror());
}

void* Library::find(const char* name) const { return ::dlsym(handle_, name); }

void* Library::symbol(const char* name) const {
  void* const address = find(name);
  if (address == nullptr) throw Error(name_ + " has no " + name);
  return address;
}

}  // namespace muster::os
