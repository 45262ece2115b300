// Lets Codec carry the results of one run from the child process that made them to its parent.
// Nothing stores these fields, so they may change freely.
#pragma once

#include "framework/model/result.h"
#include "framework/report/html_page.h"
#include "framework/sim/simulator.h"
#include "framework/study/codec.h"

namespace plugsched {

void Walk(Codec& codec, Timing& timing);
void Walk(Codec& codec, Fidelity& fidelity);
void Walk(Codec& codec, PluginSettings& settings);
void Walk(Codec& codec, RunResult& result);
void Walk(Codec& codec, Explanation& explanation);
void Walk(Codec& codec, WatchedRun& run);

}  // namespace plugsched
