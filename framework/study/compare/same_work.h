// Decides which workloads can be ranked together on a figure. A variant or a what-if that gives
// some tasks less to do must not win on a figure of those tasks for that reason alone.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "framework/model/what_if_scope.h"

namespace plugsched {

// What a workload asks of the tasks that one figure covers.
struct Work {
  double finite_ns = 0;   // the CPU time of the programs that end
  double endless_ns = 0;  // the CPU time of one pass through the others
  double run_ns = 0;      // how long the run is set to last, if the figure grows with that
  double gaps_ns = 0;     // the mean times between the arrivals of requests
  bool has_loss = false;  // a what-if removed some of these tasks, or tasks that they waited for

  bool IsSameAs(const Work& other) const;
};

// Measures the work behind the figures of one workload, which must outlive it.
class WorkMeter {
 public:
  explicit WorkMeter(const Workload& workload);

  // `names` are as for TasksNamed. Gives nothing if the workload has no such task or request.
  std::optional<Work> WorkBehind(Metric metric, const std::vector<std::string>& names) const;

 private:
  // Some tasks of one kind.
  struct Part {
    int kind;
    double count;
    bool has_loss;
  };

  Part Whole(int kind) const;
  std::vector<Part> PartsNamed(const std::vector<std::string>& names) const;
  void AddPartsSelected(const std::string& name, std::vector<Part>& parts) const;
  bool MayBeInCgroup(const std::string& pattern, int kind, int ordinal) const;
  void AddTasksAwaitedByAncestors(std::vector<Part>& parts) const;
  void AddAwaitedTasks(std::vector<Part>& parts) const;

  // Gives the children that a task waits for within the first `step_count` steps of its program.
  std::vector<Part> AwaitedBy(int kind, size_t step_count) const;
  Work Sum(const std::vector<Part>& parts) const;
  std::optional<Work> WorkOfRequests(const std::vector<std::string>& names) const;

  const Workload& workload_;
  std::vector<Survivors> survivors_;
  std::vector<double> counts_;
  std::vector<int> ordinals_;
  std::vector<double> distribution_means_;
  std::vector<std::vector<std::pair<int, size_t>>> forks_of_;  // each is a parent and its step
  std::vector<Work> of_one_task_;
  std::multimap<std::string, int> kinds_;  // by the name of the group, and of a kind in a group
  std::vector<std::set<std::string>> cgroups_;  // for each kind, those that its tasks can be in
  double run_ns_ = 0;
};

}  // namespace plugsched
