// Reports how closely the real CPUs followed the plugin's decisions in a live run.
#pragma once

#include <string>

#include "framework/model/result.h"
#include "framework/report/json.h"

namespace plugsched {

// Both produce nothing for a simulated run.
std::string ControlText(const RunResult& result);
void WriteControl(JsonWriter& json, const RunResult& result);

}  // namespace plugsched
