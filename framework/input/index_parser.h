// Reads the index of one object of an array, such as "i / 20 * 20 + j".
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/input/draft.h"
#include "framework/model/status.h"

namespace plugsched {

absl::StatusOr<std::vector<ObjectIndex::Term>> ParseIndex(const std::string& expression);

// Sets the step's object from `word`, which is a plain name or, as in "inbox[i]", names an array
// and an index.
template <class Object>
absl::Status ReadObject(const std::string& word, Names<Object>& names, WorkloadDraft& draft,
                        Step& step) {
  const std::string name = word.substr(0, word.find('['));
  const auto* array = names.FindArray(name);
  if (array == nullptr) {
    step.object = names.FindOrAdd(word);
    return absl::OkStatus();
  }
  if (name == word || !word.ends_with(']'))
    return BadInput(Quoted(name), " is an array, so choose one of it, as in ", Printable(name),
                    "[i]");
  ObjectIndex index{name, word.substr(name.size() + 1, word.size() - name.size() - 2), array->first,
                    array->count};
  PS_ASSIGN_OR_RETURN(index.terms, ParseIndex(index.expression));
  if (index.terms.size() == 1 && index.terms.front().number >= array->count)
    return BadInput(Quoted(word), " is past the end; the last is number ", array->count - 1);
  const auto [entry, is_new] = draft.indexes.try_emplace(
      absl::StrCat(array->first, " ", array->count, " ", word), draft.workload.indexes.size());
  if (is_new) draft.workload.indexes.push_back(index);
  step.object = array->first;
  step.index = entry->second;
  return absl::OkStatus();
}

}  // namespace plugsched
