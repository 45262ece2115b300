#include "framework/input/what_if_parser.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "framework/input/cgroup_values.h"
#include "framework/input/setting_overrides.h"
#include "framework/input/step_parser.h"
#include "framework/input/values.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

std::vector<std::string> ChangeNames() {
  return {"nice", "policy", "cpus",           "cgroup",         "set", "remove", "weight", "idle",
          "max",  "burst",  "realtime_limit", "deadline_hrtick"};
}

// One change, such as "nice 19". A setting may also be written as in a file: max = "50ms / 100ms".
struct Change {
  explicit Change(const std::string& written) : text(Trimmed(PlainBlanks(written))) {
    const size_t end = std::min(text.find_first_of(" \n="), text.size());
    name = Lowercase(text.substr(0, end));
    value = Trimmed(text.substr(end));
    if (value.starts_with('=')) value = Trimmed(value.substr(1));
    if (value.size() > 1 && value.starts_with('"') && value.ends_with('"'))
      value = value.substr(1, value.size() - 2);
  }

  std::string text;
  std::string name;
  std::string value;
};

// A task's name may hold colons, as in "kworker/0:1", and so may an attribute's value. The changes
// therefore begin at the last colon that the name of a change follows.
size_t FindSeparator(const std::string& text) {
  const std::vector<std::string> names = ChangeNames();
  for (size_t end = text.size(); end > 0;) {
    const size_t colon = text.rfind(':', end - 1);
    if (colon == std::string::npos) break;
    const std::string piece = text.substr(colon + 1, end - colon - 1);
    if (std::ranges::count(names, Change(piece.substr(0, piece.find(';'))).name) > 0) return colon;
    end = colon;
  }
  return text.rfind(':');
}

absl::Status ReadTaskChange(const Change& change, WhatIf& what_if) {
  if (change.name == "remove") {
    what_if.remove = true;
    return change.value.empty() ? absl::OkStatus() : BadInput("nothing may follow the word remove");
  }
  if (std::ranges::count(Words(Lowercase(change.text)), "for") > 0)
    return BadInput("name the tasks before the colon, and not after \"for\"");
  Properties& forced = what_if.forced;
  if (change.name == "cgroup") {
    PS_ASSIGN_OR_RETURN(forced.cgroup, ParseCgroupPath(change.value));
    return absl::OkStatus();
  }

  WorkloadDraft draft("");
  PS_RETURN_IF_ERROR(ParseStep(change.name + " " + change.value, 0, draft).status());
  const Properties& asked = draft.workload.changes.front();
  if (asked.nice) forced.nice = asked.nice;
  if (asked.policy) forced.policy = asked.policy;
  if (asked.cpus) forced.cpus = asked.cpus;
  for (const Setting& attribute : asked.attributes) forced.attributes.push_back(attribute);
  return absl::OkStatus();
}

// A setting belongs to the cgroup that an earlier change moves the tasks to, or else to the
// subject.
absl::Status ReadChange(const Change& change, bool is_cgroup, ParsedWhatIf& parsed) {
  WhatIf& what_if = parsed.what_if;
  if (change.text.empty())
    return BadInput("a change is missing; write one such as nice 19, or remove");
  if (IsSystemSetting(change.name)) {
    parsed.settings.push_back({change.name, change.value});
    return absl::OkStatus();
  }
  if (what_if.tasks.empty()) return BadInput("it goes like this: 'TASKS: nice 19'");
  if (std::ranges::count(ChangeNames(), change.name) == 0)
    return BadInput(Unknown("change", change.name, ChangeNames()));
  const bool has_own_cpus = is_cgroup && what_if.tasks != kRootCgroup && !what_if.forced.cgroup;
  if (!IsCgroupSetting(change.name) || (change.name == "cpus" && !has_own_cpus))
    return ReadTaskChange(change, what_if);
  if (!is_cgroup && !what_if.forced.cgroup) {
    return BadInput(change.name, " is a setting of a cgroup; put the tasks in one first, as in '",
                    Printable(what_if.tasks), ": cgroup /new; ", Printable(change.text), "'",
                    change.name == "idle" ? ", or write policy idle" : "");
  }
  parsed.settings.push_back(
      {what_if.forced.cgroup.value_or(what_if.tasks) + "." + change.name, change.value});
  return absl::OkStatus();
}

absl::Status CheckChangesAgree(const ParsedWhatIf& parsed, size_t changes) {
  if (parsed.what_if.remove && changes > 1)
    return BadInput("a task that is removed cannot have other changes");
  for (const Setting& setting : parsed.settings) {
    if (!setting.name.ends_with(".idle") || !ParseSwitch(setting.value).value_or(false)) continue;
    const std::string weight = CgroupOfParam(setting.name) + ".weight";
    if (std::ranges::count(parsed.settings, weight, &Setting::name) > 0)
      return BadInput("an idle cgroup has no weight; remove either weight or idle");
  }
  return absl::OkStatus();
}

}  // namespace

std::string SubjectOfWhatIf(const std::string& text) {
  const size_t colon = FindSeparator(text);
  return colon != std::string::npos ? Trimmed(text.substr(0, colon)) : "";
}

absl::StatusOr<ParsedWhatIf> ParseWhatIfText(const std::string& text, bool is_cgroup) {
  ParsedWhatIf parsed{{.text = Trimmed(text), .tasks = SubjectOfWhatIf(text)}};
  if (is_cgroup) {
    PS_ASSIGN_OR_RETURN(parsed.what_if.tasks, ParseCgroupPath(parsed.what_if.tasks));
  }
  const size_t colon = FindSeparator(text);
  std::vector<std::string> changes =
      absl::StrSplit(colon != std::string::npos ? text.substr(colon + 1) : text, ';');
  if (changes.size() > 1 && Trimmed(changes.back()).empty()) changes.pop_back();
  for (const std::string& change : changes)
    PS_RETURN_IF_ERROR(ReadChange(Change(change), is_cgroup, parsed));
  PS_RETURN_IF_ERROR(CheckChangesAgree(parsed, changes.size()));
  return parsed;
}

}  // namespace plugsched
