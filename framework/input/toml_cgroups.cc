#include "framework/input/toml_cgroups.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <utility>

#include "framework/input/cgroup_values.h"
#include "framework/input/toml_task.h"
#include "framework/model/cgroup_rules.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

// What the kernel, Docker, Kubernetes and systemd call our settings, as parts of a lower-case key.
// The first that matches decides, because "cpu.max.burst" also holds "max".
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kForeignKeys{{
    {"burst", "burst = \"20ms\""},
    {"shares", "weight = 100, which is the same as 1024 shares"},
    {"weight", "weight = 200"},
    {"idle", "idle = true"},
    {"max", "max = \"50ms / 100ms\""},
    {"quota", "max = \"50ms / 100ms\""},
    {"period", "max = \"50ms / 100ms\""},
    {"limit", "max = \"50ms / 100ms\""},
    {"cpuset", "cpus = \"0-1\""},
    {"allowedcpus", "cpus = \"0-1\""},
}};

// TOML reads `cpu.max = ...` as a table called "cpu". This returns the key as it was written.
std::string DottedKey(const Node& member) {
  if (!member.Is(Node::Type::kTable) || member.children.empty()) return member.key;
  return member.key + "." + DottedKey(member.children.front());
}

absl::Status CheckSettingNames(const Node& table) {
  const std::vector<std::string> names = CgroupSettingNames();
  for (const Node& member : table.children) {
    const std::string key = DottedKey(member);
    if (std::ranges::count(names, key) > 0) continue;
    if (member.Is(Node::Type::kTable) && !key.starts_with("cpu") && !key.starts_with("max")) {
      return member.Error("a cgroup has no table ", Quoted(member.key),
                          "; to declare a child, give its whole path, as in [cgroup.",
                          Quoted(table.key + "/" + member.key), "]");
    }
    for (const auto& [part, ours] : kForeignKeys) {
      if (Lowercase(key).find(part) == std::string::npos) continue;
      return member.Error("unknown key ", Quoted(key), "; write it like this: ", std::string(ours));
    }
    return member.Error(Unknown("key", key, names));
  }
  return absl::OkStatus();
}

absl::Status ReadCgroupCpus(const Node& node, CgroupSpec& cgroup) {
  if (node.Is(Node::Type::kInteger) || node.Is(Node::Type::kReal)) {
    return BadInput(node.Expected("a list of CPUs, such as [0, 1] or \"0-3\"").message(),
                    "; for a limit like Docker's --cpus=1.5, write max = \"150ms / 100ms\"");
  }
  PS_ASSIGN_OR_RETURN(cgroup.cpus, ReadTomlCpus(node));
  cgroup.cpus_line = node.line;
  return absl::OkStatus();
}

absl::Status ReadSettings(const Node& table, CgroupSpec& cgroup) {
  PS_RETURN_IF_ERROR(CheckSettingNames(table));
  PS_RETURN_IF_ERROR(table.Get("weight", cgroup.weight, 1, kMaxCgroupWeight));
  PS_RETURN_IF_ERROR(table.Get("idle", cgroup.idle));
  if (const Node* weight = table.Find("weight"); weight != nullptr && cgroup.idle)
    return weight->Error("an idle cgroup has no weight; remove either weight or idle");
  PS_RETURN_IF_ERROR(table.GetParsed("max", cgroup.max, ParseCpuMax));
  PS_RETURN_IF_ERROR(table.GetParsed("burst", cgroup.burst, ParseBurst));
  if (const Node* burst = table.Find("burst"))
    PS_RETURN_IF_ERROR(At(burst->origin(), CheckBurst(cgroup)));
  const Node* cpus = table.Find("cpus");
  return cpus != nullptr ? ReadCgroupCpus(*cpus, cgroup) : absl::OkStatus();
}

absl::StatusOr<CgroupSpec> ReadCgroup(const Node& table) {
  if (!table.Is(Node::Type::kTable)) {
    return table.Error(Quoted(table.key), " must be in the table of one cgroup, which begins ",
                       "like this: [cgroup.\"/web\"]");
  }
  if (!table.key.empty() && !Trimmed(table.key).starts_with('/')) {
    return table.Error("a cgroup's path begins with a slash and goes in quotes, as in [cgroup.",
                       Quoted("/" + table.key), "]");
  }
  const absl::StatusOr<std::string> path = ParseCgroupPath(table.key);
  PS_RETURN_IF_ERROR(At(table.origin(), path.status()));
  CgroupSpec cgroup{.path = *path, .line = table.line};
  PS_RETURN_IF_ERROR(ReadSettings(table, cgroup));
  return cgroup;
}

std::string PathOf(const Node& table) { return ParseCgroupPath(table.key).value_or(table.key); }

void DropWhatIsRuledOut(const Node& change, Node& inherited) {
  const Node* idle = change.Find("idle");
  const Node* max = change.Find("max");
  std::erase_if(inherited.children, [&](const Node& setting) {
    if (setting.key == "weight") return idle != nullptr && idle->Boolean().value_or(false);
    if (setting.key == "idle") return change.Find("weight") != nullptr;
    return setting.key == "burst" && max != nullptr && MeansNoLimit(max->text);
  });
}

}  // namespace

absl::Status ReadTomlCgroups(const Node& root, std::vector<CgroupSpec>& cgroups) {
  const Node* tables = root.Find("cgroup");
  if (tables == nullptr) return absl::OkStatus();
  if (!tables->Is(Node::Type::kTable)) {
    return tables->Error("declare a cgroup as [cgroup.\"/web\"], and put a task in it with ",
                         "cgroup = \"/web\" in its [[task]]");
  }
  for (const Node& table : tables->children) {
    PS_ASSIGN_OR_RETURN(cgroups.emplace_back(), ReadCgroup(table));
  }
  // A table without settings asks nothing of the root, so it is harmless.
  std::erase_if(cgroups, [&](const CgroupSpec& cgroup) {
    const Node* table = cgroup.path == kRootCgroup ? tables->Find(kRootCgroup) : nullptr;
    return table != nullptr && table->children.empty();
  });
  return absl::OkStatus();
}

void PrepareInheritedCgroups(const Node& variant, Node& root) {
  const Node* changes = variant.Find("cgroup");
  const auto tables = std::ranges::find(root.children, "cgroup", &Node::key);
  if (changes == nullptr || tables == root.children.end()) return;
  std::map<std::string, const Node*> changes_by_path;
  for (const Node& change : changes->children) changes_by_path[PathOf(change)] = &change;
  for (Node& table : tables->children) {
    const auto change = changes_by_path.find(PathOf(table));
    if (change == changes_by_path.end()) continue;
    table.key = change->second->key;  // one of them may end with a slash
    DropWhatIsRuledOut(*change->second, table);
  }
}

}  // namespace plugsched
