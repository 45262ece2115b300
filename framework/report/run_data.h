// Runs as JSON and CSV, for programs. docs/results.md lists the keys.
#pragma once

#include <span>
#include <string>

#include "framework/model/result.h"
#include "framework/report/json.h"

namespace plugsched {

std::string RunJson(const RunResult& result);

// The members of that object, but for the format version.
void WriteRun(JsonWriter& json, const RunResult& result);

void WriteLatency(JsonWriter& json, const LatencySummary& latency,
                  const char* name = "wake_latency_ns");
void WriteFindings(JsonWriter& json, const std::vector<Finding>& findings);

// As the member "tunables".
void WriteTunables(JsonWriter& json, const std::vector<Tunable>& tunables);

// A number, or for a choice its name.
void WriteTunableValue(JsonWriter& json, const Tunable& tunable);

// One row for each task of each run.
std::string RunsCsv(std::span<const RunResult> results);

}  // namespace plugsched
