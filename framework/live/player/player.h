// Plays a workload on the real kernel: each task becomes a thread that really runs, sleeps and
// wakes other threads.
#pragma once

#include "framework/live/player/player_state.h"

namespace plugsched {

// Starts the threads in the calling process. The supervisor ends that process when the run is over.
[[noreturn]] void Play(const Workload& workload, const PlayerState& state);

}  // namespace plugsched
