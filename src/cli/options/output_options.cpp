// The job's input and output.
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/options/table.hpp"
#include "plan/words.hpp"

namespace muster::cli {
namespace {

// A path as part of a pattern.
std::string escape_percent(std::string_view path) { return replace_all(path, '%', "%%"); }

std::string absolute_pattern(const Draft& draft, std::string_view pattern) {
  if (pattern.empty() || pattern.starts_with('/')) return draft.absolute(pattern);
  return escape_percent(draft.absolute(".")) + "/" + std::string(pattern);
}

// Takes Open MPI's ":nocopy" and ":nojobid" off the end.
void write_to_files(Draft& draft, std::string_view text, bool in_folders) {
  bool with_job = true;
  draft.output.copy_files = true;
  for (auto mark = text.find_last_of(":,"); mark != std::string_view::npos;
       mark = text.find_last_of(":,")) {
    const std::string word = lower_case(text.substr(mark + 1));
    if (word != "nocopy" && word != "copy" && word != "nojobid" && word != "raw") break;
    if (word == "nocopy") draft.output.copy_files = false;
    if (word == "nojobid") with_job = false;
    text = text.substr(0, mark);
  }
  const std::string path = escape_percent(draft.absolute(text));
  const std::string stem = in_folders ? path + (with_job ? "/%j" : "") + "/rank.%R/std"
                                      : path + (with_job ? ".%j" : "") + ".%R.";
  draft.output.stdout_file = stem + "out";
  draft.output.stderr_file = stem + "err";
}

void set_output_directives(Draft& draft, Values values) {
  for (const std::string& item : split_list(values.first)) {
    const auto [written, path] = cut(item, '=');
    const std::string key = lower_case(cut(written, ':').first);
    if (key == "dir" || key == "directory" || key == "file" || key == "filename") {
      write_to_files(draft, path, key.starts_with("dir"));
    } else if (key == "tag" || key == "timestamp") {
      apply_option(draft, key + "-output");
    } else if (key == "tag-detailed" || key == "tag-fullname") {
      draft.output.label = "[%j,%r][%h]<%s>:";
    } else if (key == "rank") {
      apply_option(draft, "l");
    } else if (key == "merge" || key == "merge-stderr-to-stdout") {
      draft.output.merge_stderr = true;
    } else if (key == "nocopy") {
      draft.output.copy_files = false;
    } else if (!key.empty() && key != "raw") {
      throw UsageError(fmt::format(
          "'{:.80}' is not one of tag, tag-detailed, rank, timestamp, merge, dir=DIR, file=NAME",
          item));
    }
  }
}

void set_input(Draft& draft, Values values) {
  using To = wire::InputSpec::To;
  if (values.first == "all" || values.first == "none") {
    draft.job.input = {values.first == "all" ? To::all : To::none};
  } else {
    draft.job.input = {To::rank, plan::parse_count(values.first, 0, limits::ranks - 1)};
  }
}

constexpr Option output_options[] = {
    {"--stdin", "RANK|all|none", "Who gets the input. The default is rank 0.", set_input},
    {"--tag-output", "", "Start each line with [job,rank]<stdout>:.",
     [](Draft& d, Values) { d.output.label = "[%j,%r]<%s>:"; }},
    {"-l -prepend-rank", "", "Start each line with [rank].",
     [](Draft& d, Values) { d.output.label = "[%r] "; }},
    {"--timestamp-output", "", "Start each line with the time.",
     [](Draft& d, Values) { d.timestamps = true; }},
    {"-prepend-pattern", "PATTERN",
     "Start each line with PATTERN: %r is the rank, %h the host, %j the job, %s the stream and %t "
     "the time.",
     [](Draft& d, Values v) { d.output.label = v.first; }},
    {"-outfile-pattern -outfile", "PATTERN", "Write stdout to the files that PATTERN names.",
     [](Draft& d, Values v) { d.output.stdout_file = absolute_pattern(d, v.first); }},
    {"-errfile-pattern -errfile", "PATTERN", "The same for stderr.",
     [](Draft& d, Values v) { d.output.stderr_file = absolute_pattern(d, v.first); }},
    {"--output-filename --output-directory", "DIR",
     "Copy each rank's output to DIR/1/rank.N/stdout and stderr. DIR:nocopy writes only there.",
     [](Draft& d, Values v) { write_to_files(d, v.first, true); }},
    {"--merge-stderr-to-stdout", "", "Send the ranks' stderr to stdout.",
     [](Draft& d, Values) { d.output.merge_stderr = true; }},
    {"--output-ranks", "RANKS", "Show the output of these ranks only: 0,4-7.",
     [](Draft& d, Values v) { d.output.ranks = plan::parse_ids(v.first); }},
    {"--dedup", "", "Show identical output once, with the ranks that wrote it.",
     [](Draft& d, Values) { d.output.dedup = true; }},
    {"--json", "", "Write the output as JSON Lines; with --dry-run, the plan as JSON.",
     [](Draft& d, Values) { d.launch.json = d.output.json = true; }},
    {"--output", "DIRECTIVES",
     "Any of tag, tag-detailed, rank, timestamp, merge, dir=DIR and file=NAME, parted by commas.",
     set_output_directives},
};

}  // namespace

constinit const Topic output_topic{"Input and output", output_options};

}  // namespace muster::cli
