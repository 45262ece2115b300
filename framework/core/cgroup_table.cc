#include "framework/core/cgroup_table.h"

#include <algorithm>

namespace plugsched {

const Cgroup* Cgroup::ThrottledAncestorOn(Cpu cpu) const {
  const Cgroup* cgroup = limited;
  while (cgroup != nullptr && !cgroup->throttled.Contains(cpu)) cgroup = cgroup->next_limited();
  return cgroup;
}

CgroupTable::CgroupTable(int cpu_count) : cpu_count_(cpu_count) {
  Add({.path = std::string(kRootCgroup)});
}

Cgroup* CgroupTable::Find(std::string_view path) const {
  const auto found = by_path_.find(std::string(path));
  return found != by_path_.end() ? found->second : nullptr;
}

Cgroup& CgroupTable::Add(const CgroupSpec& settings) {
  Cgroup& cgroup = cgroups_.emplace_back();
  cgroup.throttled = cgroup.occupied = CpuSet(cpu_count_);
  cgroup.view.size = sizeof(ps_cgroup);
  cgroup.view.id = PS_ROOT_CGROUP + static_cast<ps_cgroup_id>(by_id_.size());
  cgroup.view.throttled = cgroup.throttled.span().raw();
  if (settings.path != kRootCgroup) {
    cgroup.parent = Find(ParentOfCgroup(settings.path));
    cgroup.parent->children.push_back(&cgroup);
    cgroup.view.parent = &cgroup.parent->view;
    cgroup.view.depth = cgroup.parent->view.depth + 1;
  }
  by_id_.push_back(&cgroup);
  by_path_[settings.path] = &cgroup;
  Change(cgroup, settings);
  return cgroup;
}

void CgroupTable::Change(Cgroup& cgroup, const CgroupSpec& settings) {
  cgroup.result.settings = settings;
  ps_cgroup& view = cgroup.view;
  view.path = cgroup.settings().path.c_str();
  view.weight = settings.weight;
  view.shares = settings.Shares();
  view.idle = settings.idle ? 1 : 0;
  view.quota_ns = settings.max.value_or(Bandwidth()).quota.count();
  view.period_ns = settings.max.value_or(Bandwidth()).period.count();
  view.burst_ns = settings.burst.count();
  Inherit(cgroup);
}

// As in cgroup v2, a cgroup whose own CPUs all lie outside its parent's gets the parent's.
void CgroupTable::Inherit(Cgroup& cgroup) {
  const CpuSet inherited = cgroup.parent != nullptr ? cgroup.parent->cpus : CpuSet::All(cpu_count_);
  cgroup.cpus = CpuSet(cpu_count_);
  for (const Cpu cpu : cgroup.settings().cpus) {
    if (inherited.Contains(cpu)) cgroup.cpus.Add(cpu);
  }
  if (cgroup.cpus.empty()) cgroup.cpus = inherited;
  cgroup.restricts_cpus = cgroup.cpus.Count() < cpu_count_;
  cgroup.limited = cgroup.settings().max ? &cgroup : cgroup.next_limited();
  for (Cgroup* child : cgroup.children) Inherit(*child);
}

void CgroupTable::Remove(Cgroup& cgroup) {
  std::erase(cgroup.parent->children, &cgroup);
  by_id_[cgroup.view.id - PS_ROOT_CGROUP] = nullptr;
  by_path_.erase(cgroup.settings().path);
}

std::vector<Cgroup*> CgroupTable::All() const {
  std::vector<Cgroup*> all = by_id_;
  std::erase(all, nullptr);
  return all;
}

std::vector<CgroupResult> CgroupTable::Results() const {
  std::vector<CgroupResult> results;
  for (const Cgroup& cgroup : cgroups_) {
    if (cgroup.parent != nullptr) results.push_back(cgroup.result);
  }
  std::ranges::stable_sort(results, [](const CgroupResult& left, const CgroupResult& right) {
    return PrecedesInTree(left.settings.path, right.settings.path);
  });
  return results;
}

}  // namespace plugsched
