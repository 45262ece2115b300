// Finds the tasks, requests and cgroups of a run that a name or a pattern selects.
#include "framework/model/selection.h"

#include <algorithm>
#include <set>

#include "framework/model/metric.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// Replaces each shell pattern by the names that it matches. A task is left out if its group
// matches.
std::set<std::string_view> Expanded(const RunResult& result,
                                    const std::vector<std::string>& names) {
  std::set<std::string_view> wanted(names.begin(), names.end());
  std::set<std::string_view> patterns;
  std::ranges::copy_if(names, std::inserter(patterns, patterns.end()), IsPattern);
  if (patterns.empty()) return wanted;
  for (const RequestResult& request : result.requests) patterns.erase(request.name);
  for (const GroupResult& group : result.groups) patterns.erase(group.name);
  for (const TaskResult& task : result.tasks) patterns.erase(task.name);
  for (const std::string_view text : patterns) {
    const std::string pattern(text);
    const auto add = [&](const std::string& name) {
      if (Matches(pattern, name)) wanted.insert(name);
    };
    for (const RequestResult& request : result.requests) add(request.name);
    for (const GroupResult& group : result.groups) add(group.name);
    for (const TaskResult& task : result.tasks) {
      if (!wanted.contains(result.groups[task.group].name)) add(task.name);
    }
  }
  return wanted;
}

// Returns the names that may be paths of cgroups. A task, a group or a request keeps its name, even
// if that begins with a slash.
std::vector<std::string> PathsAmong(const RunResult& result, std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) {
    return !name.starts_with('/') ||
           std::ranges::count(result.tasks, name, &TaskResult::name) > 0 ||
           std::ranges::count(result.groups, name, &GroupResult::name) > 0 ||
           std::ranges::count(result.requests, name, &RequestResult::name) > 0;
  });
  return names;
}

// Adds the tasks in and beneath the selected cgroups. If that is all of a group, the group's wake
// latency is used, because it is more exact than the worst of its tasks'.
void AddTasksOfCgroups(const RunResult& result, Selection& selection) {
  const std::set<const TaskResult*> named(selection.tasks.begin(), selection.tasks.end());
  for (const Selection& group : EachGroup(result)) {
    std::vector<const TaskResult*> inside = group.tasks;
    std::erase_if(inside, [&](const TaskResult* task) {
      return named.contains(task) || !IsInAny(task->cgroup, selection.cgroups);
    });
    const bool is_whole = !inside.empty() && inside.size() == group.tasks.size();
    if (is_whole) selection.latencies.push_back(group.latencies.front());
    selection.unfinished |= is_whole && group.unfinished;
    for (const TaskResult* task : inside) {
      selection.tasks.push_back(task);
      selection.unfinished |= task->unfinished;
      if (!is_whole) selection.latencies.push_back(&task->wake_latency);
    }
  }
}

}  // namespace

bool IsInAny(std::string_view path, const std::vector<const CgroupResult*>& cgroups) {
  return std::ranges::any_of(
      cgroups, [&](const CgroupResult* cgroup) { return IsInCgroup(path, cgroup->settings.path); });
}

Selection AllTasks(const RunResult& result) {
  Selection all{.latencies = {&result.wake_latency}, .unfinished = result.unfinished};
  for (const TaskResult& task : result.tasks) all.tasks.push_back(&task);
  for (const RequestResult& request : result.requests) all.requests.push_back(&request);
  return all;
}

Selection OneTask(const TaskResult& task) {
  return {{&task}, {&task.wake_latency}, task.unfinished};
}

Selection OneCgroup(const RunResult& result, const CgroupResult& cgroup) {
  Selection selection{.cgroups = {&cgroup}};
  AddTasksOfCgroups(result, selection);
  return selection;
}

std::vector<Selection> EachGroup(const RunResult& result) {
  std::vector<Selection> groups;
  groups.reserve(result.groups.size());
  for (const GroupResult& group : result.groups)
    groups.push_back({{}, {&group.wake_latency}, group.unfinished});
  for (const TaskResult& task : result.tasks) {
    groups[task.group].tasks.push_back(&task);
    groups[task.group].unfinished |= task.unfinished;
  }
  return groups;
}

Selection TasksNamed(const RunResult& result, const std::vector<std::string>& names) {
  if (names.empty()) return AllTasks(result);
  const std::vector<std::string> paths = PathsAmong(result, names);
  if (std::ranges::count(paths, kRootCgroup) > 0) {
    Selection all = AllTasks(result);
    all.requests.clear();
    return all;
  }
  std::set<std::string_view> wanted = Expanded(result, names);
  Selection selection;
  for (const RequestResult& request : result.requests) {
    if (wanted.contains(request.name)) selection.requests.push_back(&request);
  }
  std::vector<bool> whole_groups;
  whole_groups.reserve(result.groups.size());
  for (const GroupResult& group : result.groups) {
    whole_groups.push_back(wanted.erase(group.name) > 0);
    if (!whole_groups.back()) continue;
    selection.latencies.push_back(&group.wake_latency);
    selection.unfinished |= group.unfinished;
  }
  for (const TaskResult& task : result.tasks) {
    const bool named = wanted.contains(task.name);
    if (!named && !whole_groups[task.group]) continue;
    selection.tasks.push_back(&task);
    selection.unfinished |= task.unfinished;
    if (named) selection.latencies.push_back(&task.wake_latency);
  }
  for (const CgroupResult& cgroup : result.cgroups) {
    const auto names_it = [&](const std::string& path) {
      return Matches(path, cgroup.settings.path);
    };
    if (std::ranges::any_of(paths, names_it)) selection.cgroups.push_back(&cgroup);
  }
  if (!selection.cgroups.empty()) AddTasksOfCgroups(result, selection);
  return selection;
}

}  // namespace plugsched
