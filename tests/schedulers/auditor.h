// Keeps its own books from a run's event stream, and checks the run's result against them.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "framework/model/event.h"
#include "framework/model/result.h"
#include "tests/support/testing.h"

namespace plugsched {

class Auditor : public Observer {
 public:
  void OnEvent(const Event& event, std::string_view /*text*/) override {
    if (event.kind == EventKind::kCreated) tasks_.push_back({event.view->name});
    if (event.time > now_) NotePassedOverTasks();
    now_ = event.time;
    TrackUrgentTask(event);
    TaskBooks& task = tasks_[IndexOf(event.task)];
    switch (event.kind) {
      case EventKind::kDispatched:
      case EventKind::kResumed:
        if (!occupants_.emplace(event.cpu, event.task).second) Note(event, "shares its CPU");
        if (task.throttled_since != kNever) Note(event, "runs while it is throttled");
        if (!CpuSpan(event.view->allowed).Contains(event.cpu)) Note(event, "is on a barred CPU");
        task.runs_from = event.time + Duration(event.value);
        task.cgroups = BooksFrom(event.view->cgroup);
        task.obeys_quotas = !IsAheadOfPlugin(*event.view);
        break;
      case EventKind::kCgroupChanged:
        if (task.runs_from == kNever) break;
        BookRun(task, event.time);
        task.cgroups = BooksFrom(event.view->cgroup);
        break;
      case EventKind::kThrottled:
        if (task.runs_from != kNever) Note(event, "is throttled while it runs");
        task.throttled_since = event.time;
        break;
      case EventKind::kUnthrottled:
      case EventKind::kPreempted:
      case EventKind::kBlocked:
      case EventKind::kExited:
        Stop(task, event.time);
        std::erase_if(occupants_, [&](const auto& entry) { return entry.second == event.task; });
        break;
      default: break;
    }
  }
  bool WantsReasons() const override { return true; }

  void Check(const RunResult& result) {
    CHECK(faults_ == "");
    // The events do not say which CPUs a real-time limit has barred.
    if (!result.realtime_limit) CHECK(passed_over_ == "");
    REQUIRE(tasks_.size() == result.tasks.size());
    for (const TaskResult& task : result.tasks) {
      INFO("task ", task.name);
      TaskBooks& books = *std::ranges::find(tasks_, task.name, &TaskBooks::name);
      Stop(books, result.elapsed);
      CHECK(task.run == books.run);
      CHECK(task.throttled == books.throttled);
      CHECK(task.throttled <= task.wait);
    }
    for (const CgroupResult& cgroup : result.cgroups) {
      INFO("cgroup ", cgroup.settings.path);
      CHECK(cgroup.run == cgroups_[cgroup.settings.path].run);
      CHECK(cgroup.nr_throttled <= cgroup.nr_periods);
      CHECK(cgroup.throttled <= result.cpus * result.elapsed);
      if (cgroup.settings.max) CheckQuota(cgroup, *cgroup.settings.max, result);
    }
  }

 private:
  struct CgroupBooks {
    Duration run{};
    Duration period{};                     // 0 if it has no quota
    std::map<int64_t, Duration> billable;  // the time that counts against the quota, by period
  };

  struct TaskBooks {
    std::string name;
    Duration run{};
    Duration throttled{};
    Time runs_from = kNever;  // kNever while it is on no CPU
    Time throttled_since = kNever;
    bool is_runnable = false;
    bool obeys_quotas = true;
    std::vector<CgroupBooks*> cgroups;  // its own and the ancestors, while it runs
  };

  static bool IsAheadByPolicy(const ps_task& task) {
    return Policy{static_cast<ps_policy>(task.policy)}.ahead_of_plugin();
  }

  // A real-time or deadline task lends its class along a chain of locks.
  static bool IsAheadOfPlugin(const ps_task& task) {
    bool is_ahead = IsAheadByPolicy(task);
    for (const ps_task* lender = task.first_lender; lender != nullptr; lender = lender->next_lender)
      is_ahead = is_ahead || IsAheadOfPlugin(*lender);
    return is_ahead;
  }

  std::vector<CgroupBooks*> BooksFrom(const ps_cgroup* cgroup) {
    std::vector<CgroupBooks*> books;
    for (; cgroup->parent != nullptr; cgroup = cgroup->parent)
      books.emplace_back(&cgroups_[cgroup->path])->period = Duration(cgroup->period_ns);
    return books;
  }

  void TrackUrgentTask(const Event& event) {
    bool& is_runnable = tasks_[IndexOf(event.task)].is_runnable;
    if (event.kind == EventKind::kRunnable) is_runnable = true;
    if (event.kind == EventKind::kBlocked || event.kind == EventKind::kExited) is_runnable = false;
    urgent_.erase(event.task);
    if (!is_runnable || !IsAheadByPolicy(*event.view)) return;
    std::vector<Cpu>& allowed = urgent_[event.task];
    for (const Cpu cpu : CpuSpan(event.view->allowed)) allowed.push_back(cpu);
  }

  // A real-time or deadline task must not wait while one of its CPUs is idle or does ordinary work.
  void NotePassedOverTasks() {
    for (const auto& [id, allowed] : urgent_) {
      const TaskBooks& task = tasks_[IndexOf(id)];
      if (task.runs_from != kNever || task.throttled_since != kNever) continue;
      for (const Cpu cpu : allowed) {
        const auto occupant = occupants_.find(cpu);
        if (occupant == occupants_.end() || tasks_[IndexOf(occupant->second)].obeys_quotas)
          passed_over_ = task.name + " at " + FormatDuration(now_);
      }
    }
  }

  void Note(const Event& event, const char* fault) {
    faults_ += FormatDuration(event.time) + ": " + event.view->name + " " + fault + "\n";
  }

  // The task is not running yet while the switch to it lasts.
  static void BookRun(TaskBooks& task, Time end) {
    if (end <= task.runs_from) return;
    const Time start = std::exchange(task.runs_from, end);
    task.run += end - start;
    for (CgroupBooks* cgroup : task.cgroups) {
      cgroup->run += end - start;
      if (!task.obeys_quotas || cgroup->period == Duration(0)) continue;
      for (int64_t period = start / cgroup->period; period * cgroup->period < end; ++period) {
        cgroup->billable[period] +=
            std::min(end, (period + 1) * cgroup->period) - std::max(start, period * cgroup->period);
      }
    }
  }

  static void Stop(TaskBooks& task, Time now) {
    BookRun(task, now);
    task.throttled += now - std::min(now, task.throttled_since);
    task.runs_from = task.throttled_since = kNever;
  }

  // Each CPU may overrun by a tick. It may also carry a balance of up to 5 ms into a period.
  void CheckQuota(const CgroupResult& cgroup, Bandwidth max, const RunResult& result) {
    const Duration overrun = result.cpus * (Duration(1s) / result.hz + 1ns);
    const Duration carried = result.cpus * 5ms;
    Duration so_far{};
    Duration worst_so_far{};
    Duration worst_period{};
    for (const auto& [period, used] : cgroups_[cgroup.settings.path].billable) {
      so_far += used;
      worst_so_far = std::max(worst_so_far, so_far - (period + 1) * max.quota);
      worst_period = std::max(worst_period, used - max.quota);
    }
    CHECK(worst_so_far <= cgroup.settings.burst + overrun);
    CHECK(worst_period <= cgroup.settings.burst + overrun + carried);
    CHECK(cgroup.nr_periods <= result.elapsed / max.period);
  }

  std::vector<TaskBooks> tasks_;
  std::map<std::string, CgroupBooks> cgroups_;
  std::map<Cpu, TaskId> occupants_;
  std::map<TaskId, std::vector<Cpu>> urgent_;  // runnable real-time and deadline tasks' CPUs
  Time now_{};
  std::string faults_;
  std::string passed_over_;
};

}  // namespace plugsched
