// Plays a workload as real threads of the calling process, which never returns from it.
#pragma once

#include "framework/live/cast.h"

namespace plugsched {

[[noreturn]] void Play(const Workload& workload, const Cast& cast);

}  // namespace plugsched
