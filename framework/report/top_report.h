// Prints the snapshots that --top takes, as text, CSV and JSON.
#pragma once

#include <string>

#include "framework/model/result.h"
#include "framework/report/json.h"

namespace plugsched {

std::string SnapshotsText(const RunResult& result);
std::string SnapshotsCsv(const RunResult& result);
void WriteSnapshots(JsonWriter& json, const RunResult& result);

}  // namespace plugsched
