#include "tools/plugsched/sweep_conditions.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "framework/input/setting_overrides.h"
#include "framework/input/value_list.h"
#include "framework/model/status.h"
#include "tools/plugsched/loading.h"
#include "tools/plugsched/output.h"

namespace plugsched {
namespace {

// The values that the command line lists for one parameter, or for one other option.
struct ListedOption {
  std::string option;
  std::string param;  // empty unless the option is --param
  std::vector<std::string> values;
};

// One value of each ListedOption: the command line that loads the workload so, and what the reports
// say of it.
struct ChosenValues {
  CommandLine command_line;
  SweepCondition condition;
};

absl::StatusOr<std::vector<ListedOption>> ListedParams(const CommandLine& command_line) {
  std::vector<ListedOption> lists;
  for (const std::string& word : command_line.All("param")) {
    const size_t equals = word.find('=');
    const std::string name = Trimmed(word.substr(0, equals));
    if (equals == std::string::npos || name.empty())
      return BadInput("--param takes NAME=VALUES, such as gap=1ms,2ms, not ", Quoted(word));
    if (std::ranges::count(lists, name, &ListedOption::param) > 0)
      return BadInput("--param ", Printable(name), " is given twice; list its values with commas");
    const absl::StatusOr<std::vector<std::string>> values = ParseTextList(word.substr(equals + 1));
    if (!values.ok())
      return BadInput(IsBuiltInParam(name) ? "" : "--param ", Printable(name), ": ",
                      values.status().message());
    lists.push_back({"param", name, *values});
  }
  return lists;
}

absl::Status CheckCanReadAgain(const CommandLine& command_line) {
  std::error_code ignored;
  for (const std::string& file : command_line.files()) {
    if (file != "-" && !std::filesystem::is_other(file, ignored)) continue;
    return BadInput(
        "a list for --param, --variant, --machine or --hz needs a workload in a file, not in a "
        "pipe, because it is read once for each value");
  }
  return absl::OkStatus();
}

// Only the workload can tell a list from one name that has a comma in it.
absl::StatusOr<std::vector<std::string>> ListedVariants(CommandLine command_line) {
  const std::string list = command_line.All("variant").back();
  if (list.find(',') == std::string::npos) return std::vector{list};
  PS_RETURN_IF_ERROR(CheckCanReadAgain(command_line));
  for (const char* option : {"param", "machine", "hz", "cpus", "what-if"})
    command_line = command_line.Without(option);
  PS_ASSIGN_OR_RETURN(const std::vector<Workload> variants, LoadAlternatives(command_line));
  std::vector<std::string> names(variants.size());
  std::ranges::transform(variants, names.begin(), &Workload::variant);
  return names;
}

// As in every other verb, only the last of a repeated --variant, --machine or --hz counts.
absl::StatusOr<std::vector<std::string>> ListedValues(const CommandLine& command_line,
                                                      const std::string& option) {
  if (command_line.All(option).size() > 1)
    Warn(absl::StrCat("only the last --", option, " is used; list several values with commas"));
  const CommandLine last = command_line.With(option, command_line.All(option).back());
  if (option == "variant") return ListedVariants(last);
  if (option == "machine") {
    if (std::ranges::count(last.List(option), "") > 0)
      return BadInput("--machine has an empty name");
    return last.List(option);
  }
  PS_ASSIGN_OR_RETURN(const std::vector<int64_t> rates, last.Integers("hz", 1, kHighestTickRate));
  std::vector<std::string> values(rates.size());
  std::ranges::transform(rates, values.begin(), [](int64_t rate) { return absl::StrCat(rate); });
  return values;
}

absl::StatusOr<std::vector<ListedOption>> ListedOptions(const CommandLine& command_line) {
  PS_ASSIGN_OR_RETURN(std::vector<ListedOption> lists, ListedParams(command_line));
  for (const std::string option : {"variant", "machine", "hz"}) {
    if (!command_line.Has(option)) continue;
    PS_ASSIGN_OR_RETURN(const std::vector<std::string> values, ListedValues(command_line, option));
    ListedOption& list = lists.emplace_back(ListedOption{option});
    for (const std::string& value : values) {
      if (std::ranges::count(list.values, value) == 0) list.values.push_back(value);
    }
  }
  return lists;
}

void Choose(const ListedOption& list, const std::string& value, ChosenValues& chosen) {
  SweepCondition& condition = chosen.condition;
  const bool is_param = !list.param.empty();
  if (is_param) {
    condition.params.push_back({list.param, value});
    chosen.command_line = chosen.command_line.WithAnother("param", list.param + "=" + value);
  } else {
    chosen.command_line = chosen.command_line.With(list.option, value);
  }
  if (list.option == "machine") condition.machine = value;
  if (list.values.size() > 1)
    condition.swept.push_back(
        {is_param ? list.param : list.option, value.empty() ? "base" : value});
}

// Gives combination number `index`, in an order in which the last list varies fastest.
ChosenValues Combination(const CommandLine& command_line, const std::vector<ListedOption>& lists,
                         size_t combinations, size_t index) {
  ChosenValues chosen{command_line.Without("param")};
  for (const ListedOption& list : lists) {
    combinations /= list.values.size();
    Choose(list, list.values[index / combinations % list.values.size()], chosen);
  }
  return chosen;
}

}  // namespace

absl::Status LoadConditions(const CommandLine& command_line, size_t seeds, SweepPlan& plan) {
  PS_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes, command_line.Integers("cpus", 1, kMaxCpus));
  const CommandLine largest =
      sizes.empty() ? command_line
                    : command_line.With("cpus", absl::StrCat(std::ranges::max(sizes)));
  PS_ASSIGN_OR_RETURN(const std::vector<ListedOption> lists, ListedOptions(largest));
  const size_t runs_of_each = std::max<size_t>(1, sizes.size()) * seeds;
  size_t combinations = 1;
  PS_RETURN_IF_ERROR(CheckSweepSize(runs_of_each));
  for (const ListedOption& list : lists) {
    combinations *= list.values.size();
    PS_RETURN_IF_ERROR(CheckSweepSize(combinations * runs_of_each));
  }
  if (combinations > 1) PS_RETURN_IF_ERROR(CheckCanReadAgain(command_line));

  Sweep& sweep = plan.sweep;
  sweep.varies_cpus = sizes.size() > 1;
  for (size_t index = 0; index < combinations; ++index) {
    auto [words, condition] = Combination(largest, lists, combinations, index);
    PS_ASSIGN_OR_RETURN(const Workload workload, LoadWorkload(words));
    condition.variant = workload.variant;
    condition.hz = workload.hz;
    for (const int64_t cpus : sizes.empty() ? std::vector<int64_t>{workload.machine.cpus} : sizes) {
      condition.cpus = plan.workloads.emplace_back(workload).machine.cpus = static_cast<int>(cpus);
      sweep.conditions.push_back(condition);
    }
  }
  const Workload& first = plan.workloads.front();
  const bool has_one_variant =
      !first.variant.empty() && std::ranges::all_of(plan.workloads, [&](const Workload& workload) {
        return workload.variant == first.variant;
      });
  sweep.workload = has_one_variant ? first.file + " with " + first.variant : first.file;
  for (const WhatIf& what_if : first.what_ifs) sweep.what_ifs.push_back(what_if.text);
  return absl::OkStatus();
}

}  // namespace plugsched
