// A shard as lines of JSON: a heading, and then one for each piece, so that it can grow safely.
#pragma once

#include <string>

#include "framework/model/shard.h"
#include "framework/report/json.h"

namespace plugsched {

inline std::string PieceLine(size_t index, const Piece& piece) {
  return JsonWriter::Document(
      [&](JsonWriter& json) {
        json.Field("piece", index);
        json.Field("fields", piece);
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
        json.Field("pieces", shard.pieces_in_study);
      },
      JsonWriter::Layout::kCompact);
  for (const auto& [index, piece] : shard.pieces) text += PieceLine(index, piece);
  return text;
}

}  // namespace plugsched
