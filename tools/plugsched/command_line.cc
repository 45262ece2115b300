#include "tools/plugsched/command_line.h"

#include <unistd.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "framework/input/setting_overrides.h"
#include "framework/input/value_list.h"
#include "framework/input/values.h"
#include "framework/model/status.h"
#include "framework/report/table.h"

namespace plugsched {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpWidth = 80;

po::options_description Describe(const Verb& verb) {
  po::options_description options("Options", kHelpWidth);
  for (const Option& option : verb.options) {
    if (option.value.empty()) {
      options.add_options()(option.name.c_str(), option.help.c_str());
    } else {
      options.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                            option.help.c_str());
    }
  }
  options.add_options()("help,h", "show this help");
  return options;
}

std::vector<std::string> OptionNames(const Verb& verb) {
  std::vector<std::string> names{"--help"};
  for (const Option& option : verb.options) names.push_back(option.LongForm());
  return names;
}

}  // namespace

absl::StatusOr<CommandLine> CommandLine::Parse(const Verb& verb,
                                               const std::vector<std::string>& words) {
  // An abbreviation that works today could be ambiguous in a later version.
  constexpr int kStyle =
      po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  const po::options_description known = Describe(verb);
  const auto own_end = verb.takes_command ? std::ranges::find(words, "--") : words.end();
  std::vector<po::option> parsed;
  try {
    parsed = po::command_line_parser({words.begin(), own_end})
                 .options(known)
                 .style(kStyle)
                 .allow_unregistered()
                 .run()
                 .options;
  } catch (const po::error& error) {
    return BadInput(Printable(error.what()), "; see plugsched ", verb.name, " --help");
  }

  CommandLine command_line;
  command_line.verb_ = verb.name;
  command_line.known_options_ = verb.options;
  command_line.typed_ = "plugsched " + verb.name;
  for (const std::string& word : words) command_line.typed_ += " " + ShellWord(word);
  if (own_end != words.end()) command_line.command_.assign(own_end + 1, words.end());
  for (const po::option& option : parsed) {
    const std::string value = option.value.empty() ? "" : option.value.front();
    if (option.unregistered) {
      const std::string& word = option.original_tokens.front();
      return BadInput(
          Unknown("option", word.substr(0, word.find('=')), OptionNames(verb)),
          verb.takes_command && own_end == words.end() ? ". The command goes after --" : "");
    }
    if (option.string_key.empty()) {
      PS_RETURN_IF_ERROR(command_line.AddWord(value));
    } else {
      command_line.options_[option.string_key].push_back(value);
    }
  }
  return command_line;
}

absl::Status CommandLine::AddWord(const std::string& word) {
  const size_t equals = word.find('=');
  const std::string key = word.substr(0, equals);
  const bool is_file = key != "cpusched" && access(word.c_str(), F_OK) == 0;
  if (!is_file && (word.starts_with("\u2013") || word.starts_with("\u2014")))
    return BadInput(Quoted(word), " begins with a typographic dash; an option begins with --");
  if (!is_file && equals == 0) return BadInput("write no blanks around the = in NAME=VALUE");
  const bool takes_params = std::ranges::count(known_options_, "param", &Option::name) > 0;
  if (equals != std::string::npos && !is_file && IsBuiltInParam(key)) {
    if (!takes_params) {
      return BadInput(Quoted(word),
                      " sets a parameter of a workload, and this command takes none; "
                      "set it in the workload's file or in a variant");
    }
    options_["param"].push_back(word);
  } else if (equals == std::string::npos || key.find('/') != std::string::npos || is_file) {
    files_.push_back(word);
  } else if (key == "cpusched") {
    options_[key].push_back(Trimmed(word.substr(equals + 1)));
  } else if (key.find('.') != std::string::npos) {
    tunables_.push_back({key, word.substr(equals + 1)});
  } else if (Nearest(key, {"cpusched"}) && key != "cpus") {
    return BadInput(Unknown("word", key, {"cpusched"}));
  } else {
    return BadInput("cannot make sense of ", Quoted(word), "; a tunable is written SCHEDULER.",
                    Printable(word), ", and an option --", Printable(word));
  }
  return absl::OkStatus();
}

std::vector<std::string> CommandLine::TunedSchedulers() const {
  std::vector<std::string> names;
  for (const Setting& tunable : tunables_) {
    if (std::ranges::count(names, SchedulerOf(tunable)) == 0) names.push_back(SchedulerOf(tunable));
  }
  return names;
}

std::vector<std::string> CommandLine::All(const std::string& option) const {
  const auto found = options_.find(option);
  return found != options_.end() ? found->second : std::vector<std::string>();
}

std::vector<std::string> CommandLine::List(const std::string& option) const {
  std::vector<std::string> items;
  for (const std::string& value : All(option)) {
    if (access(value.c_str(), F_OK) == 0) {
      items.push_back(value);
      continue;
    }
    for (const absl::string_view item : absl::StrSplit(value, ',')) {
      items.emplace_back(absl::StripAsciiWhitespace(item));
    }
  }
  return items;
}

std::optional<std::string> CommandLine::Last(const std::string& option) const {
  return Has(option) ? std::optional(All(option).back()) : std::nullopt;
}

absl::StatusOr<int64_t> CommandLine::Integer(const std::string& option, int64_t min, int64_t max,
                                             int64_t otherwise) const {
  const std::optional<std::string> text = Last(option);
  return text ? ParseIntegerIn("--" + option, *text, min, max) : otherwise;
}

absl::StatusOr<std::vector<int64_t>> CommandLine::Integers(const std::string& option, int64_t min,
                                                           int64_t max) const {
  if (!Has(option)) return std::vector<int64_t>();
  auto values = ParseValueList(absl::StrJoin(All(option), ","), {.min = min, .max = max});
  if (!values.ok()) return BadInput("--", option, ": ", values.status().message());
  return values;
}

absl::StatusOr<std::optional<Duration>> CommandLine::Length(const std::string& option) const {
  const std::optional<std::string> text = Last(option);
  if (!text) return std::nullopt;
  const absl::StatusOr<Duration> length = ParseDuration(*text);
  if (!length.ok()) return BadInput("--", option, ": ", length.status().message());
  if (*length == Duration(0)) return BadInput("--", option, " must be above 0");
  return *length;
}

CommandLine CommandLine::With(const std::string& option, const std::string& value) const {
  CommandLine copy = *this;
  copy.options_[option] = {value};
  return copy;
}

CommandLine CommandLine::WithAnother(const std::string& option, const std::string& value) const {
  CommandLine copy = *this;
  copy.options_[option].push_back(value);
  return copy;
}

CommandLine CommandLine::Without(const std::string& option) const {
  CommandLine copy = *this;
  copy.options_.erase(option);
  return copy;
}

CommandLine CommandLine::WithoutTunables() const {
  CommandLine copy = *this;
  copy.tunables_.clear();
  return copy;
}

CommandLine CommandLine::WithoutTunablesOf(const std::string& scheduler) const {
  CommandLine copy = *this;
  std::erase_if(copy.tunables_,
                [&](const Setting& tunable) { return SchedulerOf(tunable) == scheduler; });
  return copy;
}

std::vector<std::string> CommandLine::WordsWithout(const std::vector<std::string>& options) const {
  std::vector<std::string> words{verb_};
  for (const std::string& file : files_) words.push_back(FileWord(file));
  for (const Setting& tunable : tunables_) words.push_back(tunable.name + "=" + tunable.value);
  for (const auto& [option, values] : options_) {
    if (std::ranges::count(options, option) > 0) continue;
    for (const std::string& value : values)
      words.push_back("--" + option + (value.empty() ? "" : "=" + value));
  }
  return words;
}

std::vector<std::string> CommandLine::StudyWords() const {
  std::vector<std::string> left_out;
  for (const Affects affects : {Affects::kExecution, Affects::kOutput}) {
    for (const Option& option : Given(affects)) left_out.push_back(option.LongName());
  }
  return WordsWithout(left_out);
}

std::vector<Option> CommandLine::Given(Affects affects) const {
  std::vector<Option> given = known_options_;
  std::erase_if(given, [&](const Option& option) {
    return option.affects != affects || !Has(option.LongName());
  });
  return given;
}

absl::StatusOr<std::string> CommandLine::OnlyFile() const {
  if (files_.empty()) return BadInput("which workload? See plugsched ", verb_, " --help");
  if (files_.size() > 1) {
    return BadInput(
        verb_, " takes one file, not both ", Quoted(files_[0]), " and ", Quoted(files_[1]),
        "; a scheduler is chosen with cpusched=NAME, and a value with a blank needs quotes");
  }
  return files_.front();
}

absl::StatusOr<std::vector<std::string>> CommandLine::Command() const {
  if (command_.empty() || !files_.empty()) {
    return BadInput("the command goes after --, as in plugsched ", verb_, " ... -- make -j8");
  }
  return command_;
}

absl::Status CommandLine::CheckNoScheduler() const {
  if (!Has("cpusched") && tunables_.empty()) return absl::OkStatus();
  return BadInput(verb_, " takes no scheduler and no tunables; give them to run or compare");
}

std::string HelpFor(const Verb& verb) {
  std::ostringstream text;
  text << "Usage: plugsched " << verb.name << " " << verb.arguments << "\n\n"
       << Wrapped("", verb.description, kHelpWidth) << "\n"
       << Describe(verb) << "\nExamples:\n";
  for (const std::string& example : verb.examples) {
    text << "  " << Trimmed("plugsched " + verb.name + " " + example) << "\n";
  }
  return text.str();
}

std::string FileWord(const std::string& path) {
  return path.starts_with('-') && path != "-" ? "./" + path : path;
}

std::string ShellWord(const std::string& word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](char character) {
    return absl::ascii_isalnum(character) ||
           std::string_view("_-+=.,/:@%").find(character) != std::string_view::npos;
  });
  if (plain) return word;
  if (Printable(word) == word) return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
  std::string escaped = "$'";
  for (const char byte : word)
    absl::StrAppendFormat(&escaped, "\\x%02x", static_cast<uint8_t>(byte));
  return escaped + "'";
}

std::string ShellWords(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words)
    absl::StrAppend(&text, text.empty() ? "" : " ", ShellWord(word));
  return text;
}

}  // namespace plugsched
