// Does those pieces of a study that a shard owns and still lacks, each in a process of its own.
#pragma once

#include <functional>

#include "framework/model/shard.h"
#include "framework/study/isolation.h"

namespace plugsched {

struct Workshop {
  Shard shard;
  IsolationOptions options;
  std::function<void(size_t, const Piece&)> on_done;  // may be empty
};

using PieceWork = std::function<absl::StatusOr<Piece>(size_t, const std::function<void()>& pulse)>;

// A plugin that breaks a rule, crashes or hangs gives a broken piece. Any other error stops all.
absl::Status DoPieces(size_t pieces_in_study, const PieceWork& work, Workshop& workshop);

// The fields that the work gave; or Aborted, for a broken piece; or an error, for a damaged one.
absl::StatusOr<Piece> Unwrap(const Piece& piece);

}  // namespace plugsched
