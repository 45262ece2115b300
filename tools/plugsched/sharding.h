// How a matrix or a sweep is divided: --shard, --slurm, and the shards that merge has joined.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/study/shard/shard.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

std::vector<Option> ShardingOptions();

// The shard that the command line asks for, as yet empty; or `joined`, if that is of this study.
// `inputs` are the files that the results depend on.
absl::StatusOr<Shard> ShardFor(const CommandLine& command_line,
                               const std::vector<std::string>& inputs, size_t jobs,
                               const Shard* joined);

absl::StatusOr<Exit> WriteShard(const Shard& shard, const CommandLine& command_line);

// The verbs, with every piece done already if `joined` is given.
absl::StatusOr<Exit> PerformMatrix(const CommandLine& command_line, const Shard* joined);
absl::StatusOr<Exit> PerformSweep(const CommandLine& command_line, const Shard* joined);

}  // namespace plugsched
