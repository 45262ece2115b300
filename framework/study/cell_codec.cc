#include "framework/study/cell_codec.h"

#include <cstring>
#include <type_traits>

namespace plugsched {
namespace {

// One walk serves both directions: `move` copies raw bytes out of, or into, each field.
template <class Move>
class Walker {
 public:
  explicit Walker(Move move) : move_(move) {}

  template <class... Fields>
  void operator()(Fields&... fields) {
    (Walk(fields), ...);
  }

 private:
  template <class Plain>
    requires std::is_trivially_copyable_v<Plain>
  void Walk(Plain& plain) {
    move_(&plain, sizeof(plain));
  }
  template <class Sequence>
    requires requires(Sequence sequence) { sequence.resize(0); }
  void Walk(Sequence& sequence) {
    size_t size = sequence.size();
    Walk(size);
    sequence.resize(size);
    for (auto& item : sequence) Walk(item);
  }
  void Walk(Reading& reading) { (*this)(reading.name, reading.unit, reading.value); }
  void Walk(Check& check) { (*this)(check.reading, check.outcome, check.line, check.weakness); }
  void Walk(Finding& finding) {
    (*this)(finding.kind, finding.time, finding.tasks, finding.message);
  }
  void Walk(Cell& cell) {
    (*this)(cell.outcome, cell.note, cell.readings, cell.checks, cell.findings, cell.warnings);
  }

  Move move_;
};

}  // namespace

std::string EncodeCell(const absl::StatusOr<Cell>& cell) {
  absl::StatusCode code = cell.status().code();
  std::string message(cell.status().message());
  Cell copy = cell.value_or(Cell());
  std::string bytes;
  Walker([&](const void* field, size_t size) {
    bytes.append(static_cast<const char*>(field), size);
  })(code, message, copy);
  return bytes;
}

absl::Status DecodeCell(std::string_view bytes, Cell& cell) {
  absl::StatusCode code{};
  std::string message;
  Walker([&](void* field, size_t size) {
    bytes.remove_prefix(bytes.copy(static_cast<char*>(field), size));
  })(code, message, cell);
  return {code, message};
}

}  // namespace plugsched
