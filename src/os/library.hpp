#pragma once

#include <string>

namespace muster::os {

// A shared library, loaded when a job first needs it. It stays loaded: it may have left threads
// and exit handlers behind.
class Library {
 public:
  explicit Library(const std::string& name);  // Throws Error, as does a missing symbol.
  [[nodiscard]] void* symbol(const char* name) const;
  [[nodiscard]] void* find(const char* name) const;  // Null if it is missing.

 private:
  std::string name_;
  void* handle_;
};

}  // namespace muster::os

// Declares a member that points to the C function of the same name in `library`.
// NOLINTNEXTLINE(*-macro-usage, *-macro-parentheses): only a macro can spell a name three ways.
#define MUSTER_IMPORT(library, function) \
  decltype(&::function) function =       \
      reinterpret_cast<decltype(&::function)>((library).symbol(#function))
