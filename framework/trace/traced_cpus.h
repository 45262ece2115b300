// Works out which CPUs the traced machine had, and which of them each task could use.
#pragma once

#include <vector>

#include "framework/model/workload.h"
#include "framework/trace/history.h"
#include "framework/trace/trace_notes.h"

namespace plugsched {

// The kernel's number for each CPU to simulate, in rising order. A command that was confined to
// some CPUs in effect ran on a smaller machine.
std::vector<Cpu> SimulatedCpus(const TraceNotes& notes, const RecordedHistory& history,
                               bool with_background);

// Applies the settings that were recorded, and guesses the affinities that were not. `cpus` is the
// result of SimulatedCpus.
void SetTaskSettings(const TraceNotes& notes, const RecordedHistory& history,
                     const std::vector<Cpu>& cpus, Workload& workload, Fidelity& fidelity);

}  // namespace plugsched
