// Reads shards, and joins them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/study/shard/shard.h"

namespace plugsched {

// It need not have all its pieces.
absl::StatusOr<Shard> ParseShard(const std::string& text, const std::string& file);

// The whole study as one shard; or an error that names each file at fault, and what is missing.
absl::StatusOr<Shard> JoinShardFiles(const std::vector<std::string>& paths);

}  // namespace plugsched
