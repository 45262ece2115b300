#include "framework/input/cgroup_warnings.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "framework/model/cgroup_rules.h"

namespace plugsched {
namespace {

std::string EmptinessWarning(const Workload& workload, const CgroupSpec& cgroup) {
  return absl::StrCat(Origin{workload.file, cgroup.line}.Prefix(), "the cgroup ",
                      Quoted(cgroup.path), " never gets a task, so its settings have no effect");
}

// Siblings such as /pod1 and /pod2, or /a and /b, are near each other in spelling on purpose.
bool LooksLikeTypo(std::string name, std::string declared) {
  constexpr size_t kShortestName = 3;
  if (Lowercase(name) == Lowercase(declared)) return true;
  std::erase_if(name, absl::ascii_isdigit);
  std::erase_if(declared, absl::ascii_isdigit);
  const auto [left, right] = std::ranges::mismatch(name, declared);
  const bool differs_in_suffix = name.end() - left <= 1 && declared.end() - right <= 1 &&
                                 (left == name.begin() || !absl::ascii_isalpha(left[-1]));
  return name != declared && declared.size() >= kShortestName && !differs_in_suffix &&
         Nearest(name, {declared});
}

// The declared cgroup that `path` or one of its ancestors was probably meant to be, or null.
const CgroupSpec* MeantBy(std::string_view path, const std::vector<CgroupSpec>& declared) {
  const auto name_of = [](std::string_view of) {
    return std::string(of.substr(of.rfind('/') + 1));
  };
  const auto leads_to_declared = [&](std::string_view ancestor) {
    return std::ranges::any_of(
        declared, [&](const CgroupSpec& cgroup) { return IsInCgroup(cgroup.path, ancestor); });
  };
  if (leads_to_declared(path)) return nullptr;
  std::string_view stray = path;
  while (!leads_to_declared(ParentOfCgroup(stray))) stray = ParentOfCgroup(stray);
  const std::string_view parent = ParentOfCgroup(stray);
  for (const CgroupSpec& cgroup : declared) {
    if (cgroup.path == parent || !IsInCgroup(cgroup.path, parent)) continue;
    const std::string sibling = cgroup.path.substr(0, cgroup.path.find('/', parent.size() + 1));
    if (LooksLikeTypo(name_of(stray), name_of(sibling))) return &cgroup;
  }
  return nullptr;
}

void WarnOfTypos(const Workload& workload, std::vector<std::string>& warnings) {
  std::set<std::string> seen;
  for (const CgroupUse& use : CgroupUses(workload)) {
    if (!seen.insert(use.path).second) continue;
    const CgroupSpec* meant = MeantBy(use.path, workload.cgroups);
    if (meant == nullptr) continue;
    warnings.push_back(
        absl::StrCat(Origin{workload.file, use.line}.Prefix(), "the cgroup ", Quoted(use.path),
                     " is not declared, so it has the default settings; did you mean ",
                     Quoted(meant->path), "?"));
  }
}

void WarnOfUnusableCpus(const Workload& workload, std::vector<std::string>& warnings) {
  std::map<std::string, std::vector<Cpu>, std::less<>> effective{{std::string(kRootCgroup), {}}};
  for (const CgroupSpec& cgroup : workload.AllCgroups()) {
    const std::vector<Cpu>& inherited = effective.find(ParentOfCgroup(cgroup.path))->second;
    std::vector<Cpu> cpus = cgroup.cpus;
    if (!inherited.empty())
      std::erase_if(cpus, [&](Cpu cpu) { return std::ranges::count(inherited, cpu) == 0; });
    if (cpus.empty() && !cgroup.cpus.empty()) {
      warnings.push_back(absl::StrCat(
          Origin{workload.file, cgroup.cpus_line}.Prefix(), "the cpus of the cgroup ",
          Quoted(cgroup.path), " all lie outside its parent's, so it gets its parent's instead"));
    }
    effective[cgroup.path] = cpus.empty() ? inherited : cpus;
  }
}

}  // namespace

void AddOccupiedCgroups(const Workload& workload, std::set<std::string>& occupied) {
  for (const CgroupUse& use : CgroupUses(workload)) AddWithAncestors(use.path, occupied);
}

std::vector<std::string> CgroupWarnings(const Workload& workload, std::set<std::string> occupied) {
  std::vector<std::string> warnings;
  if (workload.cgroups.empty()) return warnings;
  WarnOfTypos(workload, warnings);
  AddOccupiedCgroups(workload, occupied);
  for (const CgroupSpec& cgroup : workload.cgroups) {
    if (!occupied.contains(cgroup.path)) warnings.push_back(EmptinessWarning(workload, cgroup));
  }
  WarnOfUnusableCpus(workload, warnings);
  return warnings;
}

void WithdrawWarningsOfEmptiness(const std::string& path, Workload& workload) {
  for (const CgroupSpec& cgroup : workload.cgroups) {
    if (IsInCgroup(path, cgroup.path))
      std::erase(workload.warnings, EmptinessWarning(workload, cgroup));
  }
  for (Workload& variant : workload.variants) WithdrawWarningsOfEmptiness(path, variant);
}

}  // namespace plugsched
