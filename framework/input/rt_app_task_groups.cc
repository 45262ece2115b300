#include "framework/input/rt_app_task_groups.h"

#include <algorithm>
#include <tuple>

#include "framework/input/cgroup_values.h"
#include "framework/model/cgroup_rules.h"

namespace plugsched {
namespace {

// Maps the kernel's names for a cgroup's files to the names of the settings.
const std::map<std::string, std::string>& SettingsByFile() {
  static const std::map<std::string, std::string> kSettings{{"cpu.weight", "weight"},
                                                            {"cpu.idle", "idle"},
                                                            {"cpu.max", "max"},
                                                            {"cpu.max.burst", "burst"},
                                                            {"cpuset.cpus", "cpus"}};
  return kSettings;
}

// A task group's name may lack the slash in front.
absl::StatusOr<std::string> ParseTaskGroup(const std::string& text) {
  const std::string name = Trimmed(text);
  return ParseCgroupPath(name.empty() || name.starts_with('/') ? name : "/" + name);
}

bool HaveSameSettings(const CgroupSpec& left, const CgroupSpec& right) {
  return std::tie(left.weight, left.idle, left.max, left.burst, left.cpus) ==
         std::tie(right.weight, right.idle, right.max, right.burst, right.cpus);
}

}  // namespace

absl::StatusOr<std::optional<std::string>> RtAppTaskGroups::Read(const Node& node) {
  const bool has_settings = node.Is(Node::Type::kTable);
  const Node* name = has_settings ? node.Find("path") : &node;
  if (name == nullptr) return node.Error("this taskgroup needs a path, as in \"path\": \"/a\"");
  if (!name->Is(Node::Type::kString)) return name->Expected("a path, such as \"/a\"");
  if (!has_settings && name->text.empty()) return std::nullopt;
  PS_ASSIGN_OR_RETURN(const std::string path, name->Parse(ParseTaskGroup));
  if (path == kRootCgroup && node.children.size() <= 1) return path;

  std::vector<CgroupSpec>& cgroups = draft_.workload.cgroups;
  auto cgroup = std::ranges::find(cgroups, path, &CgroupSpec::path);
  if (cgroup == cgroups.end()) cgroup = cgroups.insert(cgroup, {.path = path, .line = node.line});
  if (std::ssize(cgroups) > kMaxCgroups) PS_RETURN_IF_ERROR(CheckCgroupsAndLimits(draft_.workload));
  PS_RETURN_IF_ERROR(ReadSettings(node, *cgroup));
  return path;
}

absl::Status RtAppTaskGroups::ReadSettings(const Node& table, CgroupSpec& cgroup) {
  std::vector<std::string> keys{"path"};
  for (const auto& entry : SettingsByFile()) keys.push_back(entry.first);
  for (const Node& member : table.children) {
    if (const auto known = SettingsByFile().find(member.key); known != SettingsByFile().end()) {
      PS_RETURN_IF_ERROR(ReadSetting(member, known->second, cgroup));
    } else if (IsCgroupSetting(member.key)) {
      PS_RETURN_IF_ERROR(ReadSetting(member, member.key, cgroup));
    } else if (member.key != "path") {
      draft_.WarnOfUnknownKey(member, keys);
    }
  }
  return absl::OkStatus();
}

absl::Status RtAppTaskGroups::ReadSetting(const Node& member, const std::string& setting,
                                          CgroupSpec& cgroup) {
  const auto changed = [&](std::string text) -> absl::StatusOr<CgroupSpec> {
    if (const auto number = member.Integer(1, kLongestRun.count() / 1000); number.ok()) {
      // As in the kernel's files, a plain number of time is in microseconds.
      text = absl::StrCat(*number, setting == "max" || setting == "burst" ? "us" : "");
    }
    CgroupSpec copy = cgroup;
    PS_RETURN_IF_ERROR(SetCgroupSetting(setting, text, copy));
    return copy;
  };
  PS_ASSIGN_OR_RETURN(const CgroupSpec after, member.Parse(changed));
  const auto [first, is_first] = lines_.try_emplace({cgroup.path, setting}, member.line);
  if (!is_first && !HaveSameSettings(cgroup, after)) {
    return member.Error("line ", first->second, " gives the taskgroup ", Quoted(cgroup.path),
                        " another ", member.key, "; a taskgroup has one value for the whole run");
  }
  const bool has_weight = lines_.contains({cgroup.path, "weight"});
  if (has_weight && (setting == "weight" ? cgroup.idle : after.idle))
    return member.Error("an idle taskgroup has no weight; remove either cpu.weight or cpu.idle");
  cgroup = after;
  if (setting == "cpus") cgroup.cpus_line = member.line;
  return absl::OkStatus();
}

}  // namespace plugsched
