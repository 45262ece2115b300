#include "framework/trace/task_names.h"

#include <map>
#include <set>
#include <string>

#include "absl/strings/ascii.h"

namespace plugsched {
namespace {

std::string Tidy(const std::string& name) {
  std::string tidy = Printable(PlainBlanks(name));
  absl::RemoveExtraAsciiWhitespace(&tidy);
  return tidy.empty() ? "task" : tidy;
}

}  // namespace

std::vector<TaskSpec> NamedTasks(const std::vector<const RecordedThread*>& threads) {
  std::vector<TaskSpec> tasks;
  std::map<std::string, int> name_counts;
  tasks.reserve(threads.size());
  for (const RecordedThread* thread : threads) {
    ++name_counts[tasks.emplace_back(TaskSpec{.name = Tidy(thread->name)}).name];
  }
  std::set<std::string> added;
  for (size_t i = 0; i < tasks.size(); ++i) {
    TaskSpec& task = tasks[i];
    // A thread called "pool.1" would be mistaken for the second task of the group "pool".
    const size_t dot = task.name.rfind('.');
    const bool like_a_member = dot != std::string::npos &&
                               ParseInteger(task.name.substr(dot + 1)) &&
                               name_counts.contains(task.name.substr(0, dot));
    if (name_counts[task.name] == 1 && !like_a_member) continue;
    task.group = task.name;
    const std::string with_tid = absl::StrCat(task.name, "-", threads[i]->tid);
    task.name = with_tid;
    for (size_t serial = i; name_counts.contains(task.name) || !added.insert(task.name).second;
         ++serial) {
      task.name = absl::StrCat(with_tid, "-", serial);
    }
  }
  return tasks;
}

}  // namespace plugsched
