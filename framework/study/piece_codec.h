// The results of a matrix's cell and of a sweep's run, as the fields of a piece. Shards store them,
// so a new field goes at the end, and must be optional there.
#pragma once

#include "framework/model/matrix.h"
#include "framework/model/shard.h"
#include "framework/model/sweep.h"
#include "framework/model/text.h"

namespace plugsched {

Piece PieceOf(Cell cell);
Piece PieceOf(SweepRun run);

inline absl::Status DamagedPiece() { return BadInput("a run in the shards is damaged"); }

// These fill in the results, and leave what says which cell or run it is.
absl::Status Decode(const Piece& piece, Cell& cell);
absl::Status Decode(const Piece& piece, SweepRun& run);

}  // namespace plugsched
