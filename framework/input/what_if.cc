#include "framework/input/what_if.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_replace.h"
#include "framework/input/cgroup_members.h"
#include "framework/input/cgroup_warnings.h"
#include "framework/input/setting_overrides.h"
#include "framework/input/task_removal.h"
#include "framework/input/what_if_parser.h"
#include "framework/model/cgroup_rules.h"
#include "framework/model/status.h"
#include "framework/model/task_counts.h"
#include "framework/model/what_if_scope.h"

namespace plugsched {
namespace {

absl::Status InWhatIf(const std::string& text, const absl::Status& status) {
  return status.ok() ? status : BadInput("--what-if ", Quoted(text), ": ", status.message());
}

absl::Status CheckSelectsTasks(const std::string& wanted, const Workload& workload) {
  const std::vector<int> ordinals = OrdinalsToTry(workload);
  // One task may be named even if its number is beyond those that are tried.
  const std::vector<double> counts = TaskCounts(workload);
  const std::optional<int64_t> number = ParseInteger(wanted.substr(wanted.rfind('.') + 1));
  std::set<std::string> names;
  for (size_t kind = 0; kind < ordinals.size(); ++kind) {
    const TaskSpec& spec = workload.tasks[kind];
    if (number && *number >= 0 && *number < kMaxTasks &&
        static_cast<double>(*number) < counts[kind] &&
        wanted == spec.NameOf(static_cast<int>(*number)))
      return absl::OkStatus();
    for (int ordinal = 0; ordinal < ordinals[kind]; ++ordinal) {
      if (Selects(wanted, spec, ordinal)) return absl::OkStatus();
    }
    names.insert(spec.GroupName());
    // A trace has a name for each thread, and they are too many to list.
    if (!workload.fidelity) names.insert(spec.name);
  }
  const std::vector<std::string> valid(names.begin(), names.end());
  if (const auto nearest = Nearest(absl::StrReplaceAll(wanted, {{"*", ""}}), valid);
      nearest && IsPattern(wanted))
    return BadInput("no task matches ", Quoted(wanted), "; did you mean ", Quoted(*nearest), "?");
  return BadInput(Unknown("task", wanted, valid));
}

// A task may be called "/usr/bin/make", but a cgroup of the same name comes first.
bool IsAboutCgroup(const std::string& text, const Workload& workload) {
  const std::string subject = SubjectOfWhatIf(text);
  return subject.starts_with('/') && (CheckCgroupIsUsed(subject, UsedCgroups(workload)).ok() ||
                                      !CheckSelectsTasks(subject, workload).ok());
}

// A what-if as it is read for one workload.
struct Reading {
  std::string text;
  bool is_about_cgroup = false;
  ParsedWhatIf parsed;
};

absl::Status CheckSubject(const Reading& reading, const Workload& workload) {
  const std::string& subject = reading.parsed.what_if.tasks;
  if (subject.empty()) return absl::OkStatus();
  return reading.is_about_cgroup ? CheckCgroupIsUsed(subject, UsedCgroups(workload))
                                 : CheckSelectsTasks(subject, workload);
}

absl::Status ApplySettings(const Reading& reading, Workload& workload) {
  for (const Setting& setting : reading.parsed.settings) {
    PS_RETURN_IF_ERROR(SetBuiltInParam(setting, workload));
    if (std::ranges::count(workload.params, setting.name, &Setting::name) == 0) continue;
    workload.warnings.push_back(absl::StrCat("the what-if ", Quoted(reading.text),
                                             " overrides the parameter ", Printable(setting.name)));
  }
  return absl::OkStatus();
}

absl::Status CheckBursts(const Reading& reading, const Workload& workload) {
  for (const Setting& setting : reading.parsed.settings) {
    const auto cgroup =
        std::ranges::find(workload.cgroups, CgroupOfParam(setting.name), &CgroupSpec::path);
    if (cgroup != workload.cgroups.end()) PS_RETURN_IF_ERROR(CheckBurst(*cgroup));
  }
  return absl::OkStatus();
}

// Each stage sees all the what-ifs, since one may set up a cgroup that another fills with tasks.
absl::Status AddWhatIfs(const std::vector<std::string>& texts, Workload& workload) {
  std::vector<Reading> readings;
  std::set<std::string> cgroups_whose_tasks_change;
  for (const std::string& text : texts) {
    const bool is_about_cgroup = IsAboutCgroup(text, workload);
    const absl::StatusOr<ParsedWhatIf> parsed = ParseWhatIfText(text, is_about_cgroup);
    PS_RETURN_IF_ERROR(InWhatIf(text, parsed.status()));
    readings.push_back({text, is_about_cgroup, *parsed});
    workload.what_ifs.push_back(parsed->what_if);
    if (is_about_cgroup && parsed->ChangesTasks())
      cgroups_whose_tasks_change.insert(parsed->what_if.tasks);
  }
  const auto blame = [&](const Reading& reading, const absl::Status& status) {
    return At({workload.file}, InWhatIf(reading.text, status));
  };
  for (const Reading& reading : readings) {
    PS_RETURN_IF_ERROR(blame(reading, CheckSubject(reading, workload)));
    PS_RETURN_IF_ERROR(blame(reading, ApplySettings(reading, workload)));
  }
  for (const Reading& reading : readings)
    PS_RETURN_IF_ERROR(blame(reading, CheckBursts(reading, workload)));
  FindCgroupMembers(cgroups_whose_tasks_change, workload);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<WhatIf> ParseWhatIf(const std::string& text) {
  const absl::StatusOr<ParsedWhatIf> parsed =
      ParseWhatIfText(text, SubjectOfWhatIf(text).starts_with('/'));
  PS_RETURN_IF_ERROR(InWhatIf(text, parsed.status()));
  return parsed->what_if;
}

absl::Status ApplyWhatIfs(const std::vector<std::string>& texts, const Replay& replay,
                          Workload& workload) {
  const std::vector<std::string> old_warnings = CgroupWarnings(workload);
  PS_RETURN_IF_ERROR(AddWhatIfs(texts, workload));
  for (const std::string& warning : CgroupWarnings(workload)) {
    if (std::ranges::count(old_warnings, warning) == 0) workload.warnings.push_back(warning);
  }
  if (workload.fidelity && !texts.empty()) {
    workload.fidelity->caveats.push_back(
        {"what_if", std::ssize(texts),
         "a what-if is a prediction: this check is of the unchanged trace, and waits that did not "
         "block in the recording are not known"});
  }
  if (std::ranges::none_of(workload.what_ifs, &WhatIf::remove)) return absl::OkStatus();
  return RemoveTasks(replay, workload);
}

}  // namespace plugsched
