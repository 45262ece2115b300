#include "framework/model/workload.h"

#include <algorithm>
#include <map>

namespace plugsched {

bool TaskSpec::AnswersTo(const std::string& wanted) const {
  if (wanted == name || wanted == GroupName()) return true;
  if (!numbered || !wanted.starts_with(name + ".")) return false;
  const int64_t ordinal = ParseInteger(wanted.substr(name.size() + 1)).value_or(-1);
  return ordinal >= 0 && (ordinal < count || count == 0);
}

std::vector<int> Workload::GroupNumbers() const {
  std::map<std::string_view, int> known;
  std::vector<int> numbers;
  numbers.reserve(tasks.size());
  for (const TaskSpec& spec : tasks) {
    numbers.push_back(known.try_emplace(spec.GroupName(), known.size()).first->second);
  }
  return numbers;
}

absl::Status Workload::CheckHasTask(const std::string& name) const {
  std::vector<std::string> names;
  for (const TaskSpec& spec : tasks) {
    if (spec.AnswersTo(name)) return absl::OkStatus();
    if (names.empty() || names.back() != spec.GroupName()) names.push_back(spec.GroupName());
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return BadInput(Unknown("task", name, names));
}

absl::StatusOr<const Workload*> Workload::Variant(const std::string& name) const {
  if (name.empty()) return this;
  std::vector<std::string> names;
  for (const Workload& other : variants) {
    if (names.emplace_back(other.variant) == name) return &other;
  }
  return BadInput(Unknown("variant", name, names));
}

}  // namespace plugsched
