// How well a live run kept control.
#pragma once

#include <string>

#include "framework/model/result.h"
#include "framework/report/json.h"

namespace plugsched {

// Nothing for a simulation.
std::string ControlText(const RunResult& result);
void WriteControl(JsonWriter& json, const RunResult& result);

}  // namespace plugsched
