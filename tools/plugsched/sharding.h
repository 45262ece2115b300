// Divides a matrix or a sweep into shards, for --shard and --slurm, and checks the shards that
// merge has joined.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framework/study/shard/shard.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {

std::vector<Option> ShardingOptions();

// Gives the empty shard that the command line asks for. If `joined` is given, checks that it
// belongs to this study and gives that instead. `inputs` are the files that the results depend on.
absl::StatusOr<Shard> ShardFor(const CommandLine& command_line,
                               const std::vector<std::string>& inputs, size_t jobs,
                               const Shard* joined);

absl::StatusOr<Exit> WriteShard(const Shard& shard, const CommandLine& command_line);

// The options with which `matrix`, or the merge of its shards, compares it with a baseline.
std::vector<Option> MatrixJudgingOptions();

// These carry out `matrix` and `sweep`. merge passes them `joined`, which holds the results of all
// the jobs.
absl::StatusOr<Exit> PerformMatrix(const CommandLine& command_line, const Shard* joined);
absl::StatusOr<Exit> PerformSweep(const CommandLine& command_line, const Shard* joined);

}  // namespace plugsched
