#include "framework/study/pieces.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "framework/model/text.h"
#include "framework/study/piece_codec.h"

namespace plugsched {
namespace {

// The first field of a piece.
constexpr const char* kDone = "done";
constexpr const char* kBroken = "broken";
constexpr const char* kRefused = "refused";

std::string Pack(const absl::StatusOr<Piece>& outcome) {
  const char* mark = absl::IsAborted(outcome.status()) ? kBroken : kRefused;
  std::string text = outcome.ok() ? kDone : mark;
  for (const std::string& field :
       outcome.value_or(Piece{std::string(outcome.status().message())})) {
    absl::StrAppend(&text, "\n", absl::CEscape(field));
  }
  return text;
}

Piece Unpack(const absl::StatusOr<std::string>& answer) {
  if (!answer.ok()) return {kBroken, std::string(answer.status().message())};
  Piece piece;
  for (const absl::string_view field : absl::StrSplit(*answer, '\n'))
    absl::CUnescape(field, &piece.emplace_back());
  return piece;
}

}  // namespace

absl::Status DoPieces(size_t pieces_in_study, const PieceWork& work, Workshop& workshop) {
  Shard& shard = workshop.shard;
  shard.pieces_in_study = pieces_in_study;
  std::vector<size_t> due;
  for (size_t index = 0; index < pieces_in_study; ++index) {
    if (shard.Owns(index) && !shard.pieces.contains(index)) due.push_back(index);
  }
  IsolationOptions options = workshop.options;
  options.take = [&](size_t turn, const absl::StatusOr<std::string>& answer) {
    Piece piece = Unpack(answer);
    if (piece.front() == kRefused) return BadInput(piece.back());
    if (workshop.on_done) workshop.on_done(due[turn], piece);
    shard.pieces.emplace(due[turn], std::move(piece));
    return absl::OkStatus();
  };
  const auto serve = [&](size_t turn, const std::function<void()>& pulse) {
    return Pack(work(due[turn], pulse));
  };
  return RunIsolated(due.size(), serve, options).status();
}

absl::StatusOr<Piece> Unwrap(const Piece& piece) {
  if (piece.front() == kBroken) return absl::AbortedError(piece.back());
  if (piece.front() != kDone) return DamagedPiece();
  return Piece(piece.begin() + 1, piece.end());
}

}  // namespace plugsched
