// Reads shard files, and joins the shards of one study.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/shard/shard.h"

namespace plugsched {

// Accepts a shard that still lacks some of its records, as a checkpoint does.
absl::StatusOr<Shard> ParseShard(const std::string& text, const std::string& file);

// Gives the whole study as one shard. The error names each file that is at fault, and each shard
// that is missing.
absl::StatusOr<Shard> JoinShardFiles(const std::vector<std::string>& paths);

}  // namespace plugsched
