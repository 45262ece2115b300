// Plays a workload on the real kernel: each task becomes a thread that really runs, sleeps and
// wakes other threads.
#pragma once

#include "framework/live/player/native_threads.h"
#include "framework/live/player/player_state.h"

namespace plugsched {

// Starts the threads in the calling process. That process is killed when the run is over.
// `native` is null if a supervisor schedules the threads.
[[noreturn]] void Play(const Workload& workload, const PlayerState& state,
                       const NativeThreads* native = nullptr);

}  // namespace plugsched
