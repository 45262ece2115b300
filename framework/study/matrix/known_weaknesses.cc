#include "framework/study/matrix/known_weaknesses.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "absl/strings/str_cat.h"
#include "framework/input/document.h"
#include "framework/model/status.h"
#include "framework/os/text_file.h"
#include "framework/study/matrix/aim.h"
#include "framework/study/matrix/workload_files.h"

namespace plugsched {
namespace {

constexpr size_t kMaxKnownWeaknesses = 10'000;

absl::StatusOr<Node> ParseKnownFile(const std::string& path) {
  PS_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kLargestKnownFile));
  return ParseToml(text, path);
}

absl::Status ReadKnownTable(const Node& table, std::vector<KnownWeakness>& all) {
  const std::vector<std::string> keys{"workload", "check", "scheduler", "why"};
  PS_RETURN_IF_ERROR(table.CheckKeys(keys));
  for (const std::string& key : keys) {
    const Node* value = table.Find(key);
    if (value == nullptr || (value->children.empty() && Trimmed(value->text).empty()))
      return (value != nullptr ? *value : table).Error("a known weakness needs its ", Quoted(key));
  }
  KnownWeakness weakness{table.origin()};
  PS_RETURN_IF_ERROR(table.Get("workload", weakness.workload));
  PS_RETURN_IF_ERROR(table.Get("check", weakness.check));
  PS_RETURN_IF_ERROR(table.Get("why", weakness.why));
  PS_ASSIGN_OR_RETURN(const std::vector<std::string> schedulers, table.Strings("scheduler"));
  // Each scheduler gets a copy of the texts, so a long list would multiply the size of the file.
  constexpr size_t kMaxSchedulers = 100;
  if (schedulers.size() > kMaxSchedulers)
    return table.Error("this lists more than the limit of ", kMaxSchedulers, " schedulers");
  for (const std::string& scheduler : schedulers) {
    weakness.scheduler = scheduler;
    all.push_back(weakness);
  }
  if (all.size() <= kMaxKnownWeaknesses) return absl::OkStatus();
  return table.Error("there are more than the limit of ", kMaxKnownWeaknesses, " weaknesses");
}

// What one workload of the matrix has checked.
struct CheckedWorkload {
  std::map<std::string, std::set<std::string>> checks;  // by label and by plugin's name
  bool incomplete = false;                              // some cell could not make its checks
};

// Says why the entry matches no check of the workload, or gives nothing if it matches or may match.
std::optional<std::string> WhyUnmatched(const KnownWeakness& entry,
                                        const CheckedWorkload& workload) {
  const auto column = workload.checks.find(entry.scheduler);
  if (column == workload.checks.end())
    return "no scheduler " + Quoted(entry.scheduler) + " is being run";
  const std::vector<std::string> checks(column->second.begin(), column->second.end());
  if (workload.incomplete || std::ranges::count(checks, SpellingKey(entry.check), SpellingKey) > 0)
    return std::nullopt;
  const std::optional<std::string> nearest = Nearest(entry.check, checks);
  return absl::StrCat(entry.workload, " has no check ", Quoted(entry.check), " for ",
                      entry.scheduler, nearest ? "; did you mean " + Quoted(*nearest) + "?" : "");
}

}  // namespace

absl::StatusOr<std::vector<KnownWeakness>> ReadKnownWeaknesses(const std::string& path) {
  PS_ASSIGN_OR_RETURN(const Node root, ParseKnownFile(path));
  PS_RETURN_IF_ERROR(root.CheckKeys({"known"}));
  PS_ASSIGN_OR_RETURN(const std::span<const Node> tables, root.Tables("known"));
  std::vector<KnownWeakness> all;
  for (const Node& table : tables) PS_RETURN_IF_ERROR(ReadKnownTable(table, all));
  return all;
}

bool HoldsKnownWeaknesses(const std::string& path) {
  const absl::StatusOr<Node> root = ParseKnownFile(path);
  return root.ok() && root->Find("known") != nullptr && root->Find("task") == nullptr;
}

std::vector<KnownWeakness> KnownWeaknessesOf(const std::string& file,
                                             const std::vector<KnownWeakness>& all) {
  std::error_code ignored;
  const std::string path = std::filesystem::absolute(file, ignored).lexically_normal();
  const std::string own_name = OwnNameOf(file);
  std::vector<KnownWeakness> own;
  for (const KnownWeakness& entry : all) {
    const std::string& name = entry.workload;
    if (name == own_name || name == file || name == path || path.ends_with("/" + name) ||
        path.ends_with("/" + name + ".toml"))
      own.push_back(entry);
  }
  return own;
}

void MarkAsKnown(const std::string& why, Check& check) {
  check.outcome =
      check.outcome == Outcome::kPassed ? Outcome::kUnexpectedPass : Outcome::kKnownWeakness;
  check.weakness = why;
}

void ApplyKnownWeaknesses(const std::vector<KnownWeakness>& known, Cell& cell) {
  for (const KnownWeakness& entry : known) {
    if (!cell.AnswersTo(entry.scheduler)) continue;
    for (Check& check : cell.checks) {
      if (!check.weakness.empty() || check.reading.name == kRunEndsCheck ||
          SpellingKey(check.reading.name) != SpellingKey(entry.check))
        continue;
      MarkAsKnown(entry.why, check);
      check.known_at = entry.origin;
    }
  }
}

std::vector<std::string> UnmatchedWeaknesses(const std::vector<KnownWeakness>& all,
                                             const Matrix& matrix) {
  if (all.empty()) return {};
  std::map<std::string, CheckedWorkload> workloads;  // by file
  for (const Cell& cell : matrix.cells) {
    CheckedWorkload& workload = workloads[cell.file];
    workload.incomplete |= !cell.note.empty();
    for (const std::string& name : {cell.label, cell.scheduler}) {
      std::set<std::string>& checks = workload.checks[name];
      for (const Check& check : cell.checks) {
        if (check.reading.name != kRunEndsCheck) checks.insert(check.reading.name);
      }
    }
  }
  std::vector<std::string> warnings;
  const auto warn = [&](const KnownWeakness& entry, const std::string& why) {
    warnings.push_back(entry.origin.Prefix() + "this known weakness matches nothing: " + why);
  };
  std::set<std::string> found;
  for (const auto& [file, workload] : workloads) {
    for (const KnownWeakness& entry : KnownWeaknessesOf(file, all)) {
      found.insert(entry.workload);
      if (const std::optional<std::string> why = WhyUnmatched(entry, workload)) warn(entry, *why);
    }
  }
  // To run only some of the workloads is usual, so the others share one warning.
  const auto is_not_run = [&](const KnownWeakness& entry) {
    return !found.contains(entry.workload);
  };
  if (const auto first = std::ranges::find_if(all, is_not_run); first != all.end()) {
    const int64_t more = std::ranges::count_if(all, is_not_run) - 1;
    warn(*first, absl::StrCat("no workload ", Quoted(first->workload), " is being run",
                              more > 0 ? absl::StrCat(" (and likewise for ", more, " more)") : ""));
  }
  return warnings;
}

std::string KnownWeaknessToml(const Cell& cell, const Check& check) {
  return absl::StrCat("[[known]]\nworkload = ", TomlString(cell.workload),
                      "\ncheck = ", TomlString(check.reading.name),
                      "\nscheduler = ", TomlString(cell.label), "\nwhy = \"say why it fails\"\n");
}

}  // namespace plugsched
