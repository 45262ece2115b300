// Plays a workload as real threads of the calling process, which never returns from it.
#pragma once

#include "framework/live/player/player_state.h"

namespace plugsched {

[[noreturn]] void Play(const Workload& workload, const PlayerState& state);

}  // namespace plugsched
