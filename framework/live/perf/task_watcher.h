// Reads the settings of the recorded threads while they live. No cheap tracepoint reports a change
// of policy, affinity or session, so the watcher polls the threads that have lately run. All its
// ids are those of our PID namespace.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "framework/live/perf/cgroup_files.h"
#include "framework/live/perf/perf_ring.h"
#include "framework/live/this_machine.h"
#include "framework/model/recorded_settings.h"

namespace plugsched {

// A thread that existed before the recording began.
struct ExistingThread {
  TracedTask task;
  Tid process = kUnknownTid;
};

// Lists the threads of some processes and of their descendants, except our own. If `processes` is
// empty, lists all threads.
absl::StatusOr<std::vector<ExistingThread>> ThreadsOf(const std::vector<Tid>& processes);

// A reading of a thread's settings that was its first, or that differed from the one before.
struct Sighting {
  Tid thread = kUnknownTid;
  Time previous{};  // the time of the reading before, or 0
  Time time{};
  TaskSettings settings;
};

class TaskWatcher {
 public:
  // Watches the thread, and those that it creates.
  void Watch(Tid thread);

  // Watches a child that we have just forked, and which began with our own settings.
  void WatchChild(Tid child, const TaskSettings& inherited);

  // Takes the latest records of one CPU.
  void Notice(std::string_view records);

  // Reads the settings that are due, once Notice has been given the records of every CPU.
  void Poll();

  // Returns nothing if the thread no longer exists.
  std::optional<TaskSettings> SettingsOf(Tid thread);

  bool AnyAlive();

  const std::vector<Sighting>& sightings() const { return sightings_; }  // in order of time
  const CgroupFiles& cgroups() const { return cgroups_; }

 private:
  struct Watched {
    Time since{};
    Time last_read{};
    std::optional<TaskSettings> settings;
  };

  void Read(Tid thread);

  CgroupFiles cgroups_;
  const bool proc_is_ours_ = ProcShowsOurNamespace();
  absl::flat_hash_map<Tid, Watched> watched_;
  absl::flat_hash_set<Tid> active_;  // the threads that have run since they were last read
  std::vector<PerfRecord> forks_;
  std::vector<Sighting> sightings_;
};

}  // namespace plugsched
