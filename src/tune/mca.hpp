#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/environment.hpp"

// Open MPI's parameters, as its own library would come to see them.
namespace muster::tune {

// The name and value on a line of a parameter file: "name = value" or "--mca name value". Both are
// empty if it has neither form.
std::pair<std::string_view, std::string_view> read_mca_line(std::string_view line);

class McaParameters {
 public:
  // One for each site folder that the library at `library` may be reading. None if there is no
  // telling.
  static std::vector<McaParameters> of(const std::string& library, const Environment& environment);

  // The components of `framework` to exclude so that these are too, on top of what is configured.
  // Nothing if the choice is not ours to add to.
  [[nodiscard]] std::optional<std::set<std::string>> excluding(
      const std::string& framework, const std::set<std::string>& components) const;
  [[nodiscard]] bool rules_out(const std::string& framework, const std::string& component) const;
  [[nodiscard]] bool sets(const std::string& name) const { return values_.contains(name); }
  // A list of components includes it, or one of its own parameters is set.
  [[nodiscard]] bool asks_for(const std::string& component) const;

 private:
  struct Choice {
    bool exclusive = true;
    std::set<std::string> components;
  };

  [[nodiscard]] Choice choice(const std::string& framework) const;

  std::map<std::string, std::string> values_;
  std::map<std::string, std::string> overrides_;  // The site's, which no variable may change.
};

}  // namespace muster::tune
