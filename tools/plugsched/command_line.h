// The words after a verb: options, files, and the bare words of a boot line.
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

  const std::string& typed() const { return typed_; }  // all of it, for a shell
  const std::vector<std::string>& files() const { return files_; }
  const std::vector<Setting>& tunables() const { return tunables_; }  // named "scheduler.tunable"

  // Those whose tunables are given, each once.
  std::vector<std::string> TunedSchedulers() const;

  // Each time that the option was given. `cpusched=X` counts as `--cpusched X`.
  std::vector<std::string> All(const std::string& option) const;

  // The same, with each value split at its commas, unless it names a file as it stands.
  std::vector<std::string> List(const std::string& option) const;

  // As on a boot line, the last one wins.
  std::optional<std::string> Last(const std::string& option) const;
  bool Has(const std::string& option) const { return options_.contains(option); }
  absl::StatusOr<int64_t> Integer(const std::string& option, int64_t min, int64_t max,
                                  int64_t otherwise) const;

  absl::StatusOr<std::optional<Duration>> Length(const std::string& option) const;  // above 0

  // Lists and ranges; see ParseValueList. Empty if the option is not given.
  absl::StatusOr<std::vector<int64_t>> Integers(const std::string& option, int64_t min,
                                                int64_t max) const;

  // A copy in which the option has just this value.
  CommandLine With(const std::string& option, const std::string& value) const;

  // Gives the verb and all its arguments, in a standard order, without the options named.
  std::vector<std::string> WordsWithout(const std::vector<std::string>& options) const;

  // Gives the words on which the results depend. Shards store these.
  std::vector<std::string> StudyWords() const;

  // Gives those of the verb's options that have this effect, and that were given.
  std::vector<Option> Given(Affects affects) const;

  // A copy with no tunables.
  CommandLine WithoutTunables() const;

  // The one file that the verb works on.
  absl::StatusOr<std::string> OnlyFile() const;

  // What follows "--", for a verb that takes a command.
  absl::StatusOr<std::vector<std::string>> Command() const;

  // For a verb that runs none.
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

// So that it is not taken for an option.
std::string FileWord(const std::string& path);

// As it must be typed in a shell.
std::string ShellWord(const std::string& word);
std::string ShellWords(const std::vector<std::string>& words);

}  // namespace plugsched
