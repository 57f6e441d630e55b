#include "tune/survey.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "base/text.hpp"
#include "os/paths.hpp"

namespace muster::tune {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t longest_script = std::size_t{64} << 10;
constexpr std::size_t most_paths = 64;
constexpr std::size_t most_commands = 24;  // Each costs a search of PATH.

// What can change the MPI that is loaded, or the configuration that it reads.
constexpr std::array setup_commands{"source"sv, "."sv, "module"sv, "ml"sv, "eval"sv};
constexpr std::array other_worlds{"conda"sv,     "mamba"sv,       "micromamba"sv, "spack"sv,
                                  "apptainer"sv, "singularity"sv, "docker"sv,     "podman"sv,
                                  "enroot"sv,    "shifter"sv,     "ch-run"sv,     "chroot"sv,
                                  "bwrap"sv,     "ssh"sv,         "sudo"sv};
constexpr std::array setup_variables{"OMPI_MCA_"sv, "OPAL_"sv, "UCX_"sv,           "FI_"sv,
                                     "HWLOC_"sv,    "HOME="sv, "LD_LIBRARY_PATH"sv};
constexpr std::array shell_words{"if"sv,   "then"sv, "else"sv, "elif"sv, "fi"sv,    "for"sv,
                                 "in"sv,   "do"sv,   "done"sv, "case"sv, "esac"sv,  "exec"sv,
                                 "exit"sv, "echo"sv, "set"sv,  "cd"sv,   "while"sv, "export"sv,
                                 "sh"sv,   "bash"sv, "env"sv};

bool is_among(std::string_view word, const auto& words) {
  return std::ranges::find(words, word) != words.end();
}

class Surveyor {
 public:
  explicit Surveyor(const Invocation& invocation)
      : invocation_(invocation), folders_{invocation.directory} {}

  Survey run() {
    const std::string& program = invocation_.program;
    note(os::name_of(program));
    const bool is_mpi = inspect(program.starts_with('/') ? program : folders_[0] + "/" + program);
    // The arguments of an MPI program are its own business.
    std::size_t budget = is_mpi ? 0 : longest_script;
    for (std::size_t index = 1; index < invocation_.argv.size(); ++index) {
      const std::string& argument = invocation_.argv[index];
      if (argument.size() >= budget) break;
      budget -= argument.size() + 1;
      const bool is_code =
          invocation_.argv[index - 1].starts_with('-') && argument.find(' ') != std::string::npos;
      is_code ? scan(argument, python_) : follow(argument, true);
    }
    return std::move(survey_);
  }

 private:
  // True if the file is an MPI program itself.
  bool inspect(const std::string& path) {
    if (!seen_.insert(path).second) return false;
    const ProgramFile file(path);
    if (file.is_binary()) {
      if (os::name_of(path).starts_with("python")) find_mpi4py(path);
      return add_binary(path, file.linkage());
    }
    if (file.has_shebang() || path.ends_with(".sh") || path.ends_with(".py")) {
      const std::string text = file.read(0, longest_script);
      const std::string first_line = file.has_shebang() ? text.substr(2, text.find('\n') - 2) : "";
      folders_.push_back(os::folder_of(path));
      scan(first_line, false);
      scan(text, path.ends_with(".py") || first_line.find("python") != std::string::npos);
    }
    return false;
  }

  bool add_binary(const std::string& path, const Linkage& linkage) {
    auto library = find_mpi_library(path, linkage, invocation_.environment, invocation_.directory);
    survey_.uses_hwloc = survey_.uses_hwloc || linkage.needs("libhwloc");
    if (!library) return false;
    if (seen_.insert("MPI " + library->path).second)
      survey_.libraries.push_back(std::move(*library));
    return true;
  }

  // In Python's order: PYTHONPATH, the user's packages, a virtual environment, the installation.
  void find_mpi4py(const std::string& python) {
    python_ = true;
    const auto in = [this](const std::string& folder, const std::string& pattern) {
      const auto modules = os::matching(folder, pattern + "/mpi4py/MPI.*so");
      for (const std::string& module : modules) add_binary(module, ProgramFile(module).linkage());
      return !modules.empty();
    };
    const std::string path = lookup(invocation_.environment, "PYTHONPATH").value_or("");
    for (const std::string_view folder : split(path, ':')) {
      if (!folder.empty() && in(std::string(folder), "")) return;
    }
    const std::string packages = "/lib/python3*/{site,dist}-packages";
    if (const auto home = lookup(invocation_.environment, "HOME")) in(*home, "/.local" + packages);
    for (const std::string& file : {python, os::real_path(python)}) {
      if (in(os::folder_of(file), "/..{,/local}" + packages)) return;
    }
  }

  // Not a parser: it only picks out the words that may name programs.
  void scan(std::string_view text, bool is_python) {
    for (const std::string_view line : split(text, '\n')) {
      bool starts_command = true;
      for (std::size_t at = 0; at < line.size();) {
        const auto end = std::min(line.find_first_of(" \t\r;|&()<>\"'`,[]", at), line.size());
        const std::string_view word = line.substr(at, end - at);
        if (word.starts_with('#')) break;
        if (!word.empty()) {
          if (!is_python && starts_command && is_among(word, setup_commands)) survey_.doubt = word;
          follow(word, !is_python);
          starts_command = word == "then" || word == "do" || word == "else";
        }
        if (end < line.size() && ";|&("sv.find(line[end]) != std::string_view::npos) {
          starts_command = true;
        }
        at = end + 1;
      }
    }
  }

  void note(std::string_view word) {
    const auto starts_word = [&](std::string_view prefix) { return word.starts_with(prefix); };
    if (is_among(os::name_of(word), other_worlds) ||
        std::ranges::any_of(setup_variables, starts_word)) {
      survey_.doubt = word.substr(0, word.find('='));
    }
  }

  void follow(std::string_view word, bool may_be_command) {
    note(word);
    const bool changes_folder = std::exchange(after_cd_, word == "cd");
    std::string name(word.substr(word.find('=') + 1));
    if (name.starts_with('$')) {
      const auto end = std::min(name.find('/'), name.size());
      std::string variable = name.substr(1, end - 1);
      std::erase_if(variable, [](char letter) { return letter == '{' || letter == '}'; });
      name.replace(0, end, lookup(invocation_.environment, variable).value_or(""));
    }
    if (name.empty() || is_among(name, shell_words) || !seen_.insert("word " + name).second) return;
    if (changes_folder) {
      folders_.push_back(name.starts_with('/') ? name : folders_[0] + "/" + name);
    } else if (name.find('/') != std::string::npos || name.ends_with(".sh") ||
               name.ends_with(".py")) {
      if (++paths_ <= most_paths) follow_path(name);
    } else if (may_be_command && std::isalpha(static_cast<unsigned char>(name[0])) != 0) {
      if (++commands_ <= most_commands) follow_command(name);
    }
  }

  // What is left of "$(dirname $0)/app" looks absolute, and is found beside the script.
  void follow_path(const std::string& path) {
    if (path.starts_with('/') && os::is_regular_file(path)) return void(inspect(path));
    for (const std::string& folder : std::vector(folders_)) inspect(folder + "/" + path);
  }

  void follow_command(const std::string& name) {
    const std::string path =
        lookup(invocation_.environment, "PATH").value_or("") + ":" + folders_[0];
    for (const std::string_view folder : split(path, ':')) {
      const std::string file = std::string(folder) + "/" + name;
      if (os::is_regular_file(file)) return void(inspect(file));
    }
  }

  const Invocation& invocation_;
  std::vector<std::string> folders_;  // Where a relative path may start from.
  std::set<std::string> seen_;
  std::size_t paths_ = 0;
  std::size_t commands_ = 0;
  bool python_ = false;
  bool after_cd_ = false;
  Survey survey_;
};

}  // namespace

Survey survey(const Invocation& invocation) { return Surveyor(invocation).run(); }

}  // namespace muster::tune
