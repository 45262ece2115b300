// Follows forks to learn which tasks are being recorded, and passes events to the listener. Of any
// other task it keeps only the timing, and hides the name, forks, execs, calls and exit.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "framework/live/perf/recorder.h"
#include "framework/live/perf/task_watcher.h"

namespace plugsched {

// Events have the kernel's own ids, but /proc and the headers of perf's records have the ids of our
// PID namespace, which are called local here.
class TreeFilter {
 public:
  // `command` is the local id of the command's first process, if there is a command.
  TreeFilter(bool all_tasks, Tid command, const RecordingListener& listener, Recording& recording)
      : all_tasks_(all_tasks), command_(command), listener_(listener), recording_(recording) {}

  // Adds a thread that existed at the start.
  void Adopt(Tid kernel_id, const ExistingThread& thread);

  // Takes each record, before the events that come from it.
  void Notice(const PerfRecord& record, Tid current);

  void Pass(KernelEvent event);
  void Pass(const Sighting& sighting);

  // Takes the recorded tasks off their CPUs, so that their last stretches have an end.
  void Finish(Time end);

 private:
  // A recorded thread.
  struct Member {
    TracedTask task;
    Tid local_id = kUnknownTid;
    Tid local_process = kUnknownTid;
    bool ran = false;
    bool exiting = false;
    Duration run{};  // its CPU time, up to `on_cpu_since`
    std::optional<Time> on_cpu_since;
    std::optional<Time> last_exec;
    Duration run_at_exec{};

    Duration RunAt(Time time) const { return run + (time - on_cpu_since.value_or(time)); }
  };

  Member* Find(Tid kernel_id);
  void SetLocalIds(Tid kernel_id, Tid local_id, Tid local_process);
  void Fork(const KernelEvent& event);
  void Exec(KernelEvent& event);
  void Switch(const KernelEvent& event);
  void Kill(KernelEvent event);
  void Emit(KernelEvent event);

  bool all_tasks_;
  Tid command_;
  const RecordingListener& listener_;
  Recording& recording_;
  std::optional<Time> start_;
  absl::flat_hash_map<Tid, Member> members_;         // by the kernel's id
  absl::flat_hash_map<Tid, Tid> kernel_ids_;         // of the members, by their local ids
  absl::flat_hash_map<Tid, PerfRecord> last_forks_;  // by the parent's local id
  Tid local_current_ = kUnknownTid;                  // the thread of the last record
  std::map<Cpu, Tid> running_;
};

}  // namespace plugsched
