// Writes a shard as lines of JSON: a heading, and then one line for each job, so that a checkpoint
// can be appended to safely. The stored keys call a job a "piece".
#pragma once

#include <string>

#include "framework/report/json.h"
#include "framework/study/shard/shard.h"

namespace plugsched {

inline std::string RecordLine(size_t index, const ShardRecord& record) {
  return JsonWriter::Document(
      [&](JsonWriter& json) {
        json.Field("piece", index);
        json.Field("fields", record);
      },
      JsonWriter::Layout::kCompact);
}

inline std::string ShardText(const Shard& shard) {
  std::string text = JsonWriter::Document(
      [&](JsonWriter& json) {
        json.Field("shard", shard.number);
        json.Field("of", shard.count);
        json.Field("study", shard.study);
        json.Field("program", shard.program);
        json.Field("command", shard.command);
        json.Field("folder", shard.folder);
        json.Field("pieces", shard.jobs_in_study);
      },
      JsonWriter::Layout::kCompact);
  for (const auto& [index, record] : shard.records) text += RecordLine(index, record);
  return text;
}

}  // namespace plugsched
