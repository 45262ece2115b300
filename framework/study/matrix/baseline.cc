#include "framework/study/matrix/baseline.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// A baseline stores infinity as null, so infinity is compared as no value.
std::optional<double> Stored(const Reading& reading) {
  return reading.value && std::isfinite(*reading.value) ? reading.value : std::nullopt;
}

std::vector<Reading> AllReadings(const Cell& cell) {
  std::vector<Reading> readings = cell.readings;
  for (const Check& check : cell.checks) readings.push_back(check.reading);
  return readings;
}

std::set<std::string> KindsOfFinding(const Cell& cell) {
  std::set<std::string> kinds;
  for (const Finding& finding : cell.findings) kinds.insert(finding.kind);
  return kinds;
}

std::string FileKey(Cell cell) {
  cell.workload = cell.file;
  return Printable(cell.Name());
}

// A check that is only spelt another way is the same check.
std::string SpellingKey(const Reading& reading) {
  std::string key = Lowercase(Printable(PlainBlanks(reading.name)));
  std::erase(key, ' ');
  return key;
}

// Reports the checks that `one` has and `other` lacks, unless `other` did not run.
void AddLoneChecks(const Cell& one, const Cell& other, const char* words,
                   std::vector<std::string>& differences) {
  if (other.readings.empty()) return;
  for (const Check& check : one.checks) {
    if (std::ranges::none_of(other.checks, [&](const Check& any) {
          return SpellingKey(any.reading) == SpellingKey(check.reading);
        }))
      differences.push_back(words + check.reading.name);
  }
}

CellChange ChangeOf(const Cell& before, const Cell& after) {
  std::vector<std::string> differences;
  std::vector<std::string> slight;
  if (before.outcome != after.outcome) {
    differences.push_back(NameOf(before.outcome) + " -> " + NameOf(after.outcome));
  }
  const std::vector<Reading> old_readings = AllReadings(before);
  for (const Reading& reading : AllReadings(after)) {
    auto old = std::ranges::find(old_readings, reading.name, &Reading::name);
    if (old == old_readings.end())
      old = std::ranges::find(old_readings, SpellingKey(reading), SpellingKey);
    if (old == old_readings.end()) continue;
    const std::optional<double> was = Stored(*old);
    const std::optional<double> is = Stored(reading);
    if (was == is) continue;
    const bool is_slight = was && is && std::abs(*is - *was) < std::abs(*was) / 100;
    (is_slight ? slight : differences)
        .push_back(absl::StrFormat(
            "%s: %s -> %s%s", reading.name, FormatValue(was, reading.unit),
            FormatValue(is, reading.unit),
            was && is && *was > 0 ? absl::StrFormat(" (%+.3g%%)", 100 * (*is / *was - 1)) : ""));
  }
  AddLoneChecks(after, before, "new check: ", differences);
  AddLoneChecks(before, after, "check gone: ", differences);
  const std::set<std::string> old_kinds = KindsOfFinding(before);
  const std::set<std::string> kinds = KindsOfFinding(after);
  for (const std::string& kind : kinds) {
    if (!old_kinds.contains(kind)) differences.push_back("new finding: " + kind);
  }
  for (const std::string& kind : old_kinds) {
    if (!kinds.contains(kind)) differences.push_back("finding gone: " + kind);
  }
  differences.insert(differences.end(), slight.begin(), slight.end());
  return {after.Name(), CellChange::Kind::kChanged, differences, slight.size()};
}

}  // namespace

std::vector<CellChange> ChangesSince(const std::vector<Cell>& baseline,
                                     const std::vector<Cell>& cells) {
  std::map<std::string, const Cell*> unmatched;
  for (const Cell& cell : baseline) unmatched[cell.Name()] = &cell;
  std::map<std::string, std::string> names_by_file;
  for (const Cell& cell : baseline) names_by_file[FileKey(cell)] = cell.Name();
  std::vector<CellChange> changes;
  for (const Cell& cell : cells) {
    // A workload's short name depends on which others are run with it; its file does not.
    const auto same_file = names_by_file.find(FileKey(cell));
    const auto old =
        unmatched.extract(same_file != names_by_file.end() ? same_file->second : cell.Name());
    if (!old) {
      changes.push_back({cell.Name(), CellChange::Kind::kNew});
    } else if (const CellChange change = ChangeOf(*old.mapped(), cell);
               !change.differences.empty()) {
      changes.push_back(change);
    }
  }
  for (const auto& old : unmatched) changes.push_back({old.first, CellChange::Kind::kNotRun});
  return changes;
}

}  // namespace plugsched
