#include "framework/input/what_if.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "framework/input/step_parser.h"
#include "framework/input/task_removal.h"
#include "framework/input/values.h"
#include "framework/model/status.h"
#include "framework/model/task_counts.h"
#include "framework/model/what_if_scope.h"

namespace plugsched {
namespace {

std::vector<std::string> ChangeNames() { return {"nice", "policy", "cpus", "set", "remove"}; }

absl::Status InWhatIf(const std::string& text, const absl::Status& status) {
  return status.ok() ? status : BadInput("--what-if ", Quoted(text), ": ", status.message());
}

// A task's name may hold colons, as in "kworker/0:1", and so may an attribute's value. The changes
// therefore begin at the last colon that the name of a change follows.
size_t FindSeparator(const std::string& text) {
  const std::vector<std::string> names = ChangeNames();
  for (size_t end = text.size(); end > 0;) {
    const size_t colon = text.rfind(':', end - 1);
    if (colon == std::string::npos) break;
    const std::string piece = text.substr(colon + 1, end - colon - 1);
    const std::vector<std::string> words = Words(piece.substr(0, piece.find(';')));
    if (!words.empty() && std::ranges::count(names, Lowercase(words.front())) > 0) return colon;
    end = colon;
  }
  return text.rfind(':');
}

absl::Status ReadChange(const std::string& text, WhatIf& what_if) {
  const std::vector<std::string> words = Words(Lowercase(text));
  if (words.empty()) return BadInput("a change is missing; write one such as nice 19, or remove");
  if (std::ranges::count(ChangeNames(), words.front()) == 0)
    return BadInput(Unknown("change", words.front(), ChangeNames()));
  if (words.front() == "remove") {
    what_if.remove = true;
    return words.size() == 1 ? absl::OkStatus() : BadInput("nothing may follow the word remove");
  }
  if (std::ranges::count(words, "for") > 0)
    return BadInput("name the tasks before the colon, and not after \"for\"");

  WorkloadDraft draft("");
  PS_RETURN_IF_ERROR(ParseStep(text, 0, draft).status());
  const Properties& change = draft.workload.changes.front();
  Properties& forced = what_if.forced;
  if (change.nice) forced.nice = change.nice;
  if (change.policy) forced.policy = change.policy;
  if (change.cpus) forced.cpus = change.cpus;
  for (const Setting& attribute : change.attributes) forced.attributes.push_back(attribute);
  return absl::OkStatus();
}

absl::Status Read(WhatIf& what_if) {
  const size_t colon = FindSeparator(what_if.text);
  if (colon != std::string::npos) what_if.tasks = Trimmed(what_if.text.substr(0, colon));
  if (what_if.tasks.empty()) return BadInput("it goes like this: 'TASKS: nice 19'");
  std::vector<std::string> changes = absl::StrSplit(what_if.text.substr(colon + 1), ';');
  if (changes.size() > 1 && Trimmed(changes.back()).empty()) changes.pop_back();
  for (const std::string& change : changes) PS_RETURN_IF_ERROR(ReadChange(change, what_if));
  if (what_if.remove && changes.size() > 1)
    return BadInput("a task that is removed cannot have other changes");
  return absl::OkStatus();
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

}  // namespace

absl::StatusOr<WhatIf> ParseWhatIf(const std::string& text) {
  WhatIf what_if{.text = Trimmed(text)};
  PS_RETURN_IF_ERROR(InWhatIf(text, Read(what_if)));
  return what_if;
}

absl::Status ApplyWhatIfs(const std::vector<std::string>& texts, const Replay& replay,
                          Workload& workload) {
  for (const std::string& text : texts) {
    PS_ASSIGN_OR_RETURN(const WhatIf what_if, ParseWhatIf(text));
    PS_RETURN_IF_ERROR(
        At({workload.file}, InWhatIf(text, CheckSelectsTasks(what_if.tasks, workload))));
    workload.what_ifs.push_back(what_if);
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
