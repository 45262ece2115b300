// Parses the arguments after a verb: options, files, and NAME=VALUE words like those of a boot
// line.
//
//   build.toml cpusched=ule ule.slice=25 --cpus 4
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/setting.h"
#include "framework/model/time.h"
#include "tools/plugsched/verb.h"

namespace plugsched {

class CommandLine {
 public:
  static absl::StatusOr<CommandLine> Parse(const Verb& verb, const std::vector<std::string>& words);

  const std::string& typed() const { return typed_; }  // the whole command, for a shell
  const std::vector<std::string>& files() const { return files_; }
  const std::vector<Setting>& tunables() const { return tunables_; }  // named "scheduler.tunable"

  // Gives the schedulers whose tunables are set, each once.
  std::vector<std::string> TunedSchedulers() const;

  // Gives a value for each time that the option was given. `cpusched=X` counts as `--cpusched X`,
  // and a built-in parameter such as `/web.max=X` counts as `--param /web.max=X`.
  std::vector<std::string> All(const std::string& option) const;

  // Like All, but splits each value at its commas, unless the whole value is the name of a file.
  std::vector<std::string> List(const std::string& option) const;

  // If an option is repeated, the last value wins, as on a boot line.
  std::optional<std::string> Last(const std::string& option) const;
  bool Has(const std::string& option) const { return options_.contains(option); }
  absl::StatusOr<int64_t> Integer(const std::string& option, int64_t min, int64_t max,
                                  int64_t otherwise) const;

  absl::StatusOr<std::optional<Duration>> Length(
      const std::string& option) const;  // must be above 0

  // Accepts lists and ranges; see ParseValueList. The result is empty if the option is not given.
  absl::StatusOr<std::vector<int64_t>> Integers(const std::string& option, int64_t min,
                                                int64_t max) const;

  // Gives a copy in which the option has just this value.
  CommandLine With(const std::string& option, const std::string& value) const;

  // Gives a copy in which the option is given once more, or not at all.
  CommandLine WithAnother(const std::string& option, const std::string& value) const;
  CommandLine Without(const std::string& option) const;

  // Gives the verb and all its arguments, in a standard order, without the options named.
  std::vector<std::string> WordsWithout(const std::vector<std::string>& options) const;

  // Gives the words on which the results depend. Shards store these.
  std::vector<std::string> StudyWords() const;

  // Gives those of the verb's options that have this effect, and that were given.
  std::vector<Option> Given(Affects affects) const;

  CommandLine WithoutTunables() const;
  CommandLine WithoutTunablesOf(const std::string& scheduler) const;

  // Gives the verb's input file, and fails unless there is exactly one.
  absl::StatusOr<std::string> OnlyFile() const;

  // Gives the words after "--", for a verb that runs a command.
  absl::StatusOr<std::vector<std::string>> Command() const;

  // Fails if a scheduler or a tunable is given, for a verb that takes neither.
  absl::Status CheckNoScheduler() const;

 private:
  absl::Status AddWord(const std::string& word);

  std::string verb_;
  std::vector<Option> known_options_;
  std::string typed_;
  std::vector<std::string> files_;
  std::vector<std::string> command_;
  std::vector<Setting> tunables_;
  std::map<std::string, std::vector<std::string>> options_;
};

std::string HelpFor(const Verb& verb);

// Writes a path so that it cannot be taken for an option.
std::string FileWord(const std::string& path);

// These quote words for a shell.
std::string ShellWord(const std::string& word);
std::string ShellWords(const std::vector<std::string>& words);

}  // namespace plugsched
