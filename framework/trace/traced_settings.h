// Gives the tasks of a replay the policies, affinities and groups that `plugsched record` saw.
#pragma once

#include <vector>

#include "framework/model/workload.h"
#include "framework/trace/history.h"
#include "framework/trace/recorder_notes.h"

namespace plugsched {

// The workload already has its tasks and their steps. `cpus` is the result of SimulatedCpus.
// Returns, for each of the history's threads, whether its settings are known. The other tasks get
// no affinity.
std::vector<bool> ApplyRecordedSettings(const RecorderNotes& notes, const RecordedHistory& history,
                                        const std::vector<Cpu>& cpus, Workload& workload,
                                        Fidelity& fidelity);

}  // namespace plugsched
