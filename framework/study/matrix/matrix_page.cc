#include "framework/study/matrix/matrix_page.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/report/html_frame.h"
#include "framework/study/matrix/matrix_data.h"
#include "framework/study/matrix/matrix_text.h"

namespace plugsched {

std::string MatrixHtml(const Matrix& matrix, const std::string& command) {
  constexpr size_t kMaxListed = 50;
  constexpr size_t kMaxCells = 4000;
  PageFrame frame{.title = "The matrix", .command = command, .verdict = MatrixSummary(matrix)};
  const size_t rows = matrix.cells.size() / matrix.seeds;
  const size_t seeds_kept =
      std::clamp<size_t>(kMaxCells / std::max<size_t>(rows, 1), 1, matrix.seeds);
  std::vector<Cell> cells;
  for (auto square = matrix.cells.begin(); square != matrix.cells.end(); square += matrix.seeds) {
    std::vector<Cell> seeds(square, square + matrix.seeds);
    std::ranges::stable_sort(seeds, std::greater(), &Cell::outcome);
    cells.insert(cells.end(), seeds.begin(), seeds.begin() + static_cast<ptrdiff_t>(seeds_kept));
    if (IsUnexpected(seeds.front().outcome) && frame.findings.size() < kMaxListed) {
      frame.findings.push_back(
          absl::StrCat(Printable(seeds.front().Name()), ": ",
                       absl::StrJoin(DescribeUnexpected(seeds.front()), "; ")));
    }
  }
  if (seeds_kept < static_cast<size_t>(matrix.seeds)) {
    frame.details = absl::StrCat("Each square shows the worst ", seeds_kept, " of its ",
                                 matrix.seeds, " seeds.");
  }
  return HtmlPage(frame, [&](JsonWriter& json) {
    json.Field("schedulers", matrix.schedulers);
    json.Objects("cells", cells, [&](const Cell& cell) { WriteCell(json, cell); });
  });
}

}  // namespace plugsched
