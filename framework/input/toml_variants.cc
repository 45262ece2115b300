#include "framework/input/toml_variants.h"

#include <algorithm>
#include <map>
#include <set>

#include "framework/input/document_size.h"
#include "framework/input/toml_cgroups.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

constexpr size_t kMaxVariants = 200;

std::string TaskNameIn(const Node& table) {
  const Node* name = table.Find("name");
  return name != nullptr ? name->text : "";
}

void MarkInherited(Node& node) {
  node.inherited = true;
  for (Node& child : node.children) MarkInherited(child);
}

int64_t ValuesIn(const Node& node) {
  int64_t count = 1;
  for (const Node& child : node.children) count += ValuesIn(child);
  return count;
}

std::vector<std::string> NamesIn(const Node& tasks) {
  std::vector<std::string> names(tasks.children.size());
  std::ranges::transform(tasks.children, names.begin(), TaskNameIn);
  return names;
}

absl::Status Overlay(Node& base, const Node& change) {
  const bool tables = base.Is(Node::Type::kTable) && change.Is(Node::Type::kTable);
  const bool tasks = base.key == "task" && base.Is(Node::Type::kList) && change.Is(base.type);
  if (!tables && !tasks) {
    base = change;
    return absl::OkStatus();
  }
  base.inherited = false;
  const auto name_of = [&](const Node& member) { return tasks ? TaskNameIn(member) : member.key; };
  std::map<std::string, size_t> places;
  for (size_t place = 0; place < base.children.size(); ++place)
    places.emplace(name_of(base.children[place]), place);
  for (const Node& member : change.children) {
    const auto [same, is_new] = places.try_emplace(name_of(member), base.children.size());
    if (!is_new) {
      PS_RETURN_IF_ERROR(Overlay(base.children[same->second], member));
    } else if (tasks && member.Find("do") == nullptr && !same->first.empty()) {
      return member.Error(Unknown("task", same->first, NamesIn(base)));
    } else {
      base.children.push_back(member);
    }
  }
  return absl::OkStatus();
}

// Prepares the inherited machine for the overlay. A variant that only adds devices keeps a machine
// that was inherited by name, and a variant that names a machine keeps only the inherited devices.
void PrepareMachine(const Node& variant, Node& root) {
  const Node* change = variant.Find("machine");
  const auto machine = std::ranges::find(root.children, "machine", &Node::key);
  if (change == nullptr || !change->Is(Node::Type::kTable) || machine == root.children.end())
    return;
  const bool only_adds_devices = change->children.size() == 1 && change->Find("device") != nullptr;
  if (machine->Is(Node::Type::kString) && only_adds_devices) {
    Node base = *machine;
    base.key = "base";
    machine->type = Node::Type::kTable;
    machine->children = {base};
  } else if (change->Find("base") != nullptr) {
    std::erase_if(machine->children, [](const Node& member) { return member.key != "device"; });
  }
}

absl::Status DropTasks(const Node& variant, Node& root) {
  PS_ASSIGN_OR_RETURN(const std::vector<std::string> listed, variant.Strings("without"));
  if (listed.empty()) return absl::OkStatus();
  const std::set<std::string> dropped(listed.begin(), listed.end());
  std::set<std::string> unknown = dropped;
  const auto tasks = std::ranges::find(root.children, "task", &Node::key);
  const std::vector<std::string> names =
      tasks != root.children.end() ? NamesIn(*tasks) : std::vector<std::string>();
  for (const std::string& name : names) unknown.erase(name);
  if (!unknown.empty())
    return variant.Find("without")->Error(Unknown("task", *unknown.begin(), names));
  std::erase_if(tasks->children,
                [&](const Node& task) { return dropped.contains(TaskNameIn(task)); });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<VariantDocument>> ExpandVariants(
    const Node& root, const std::vector<std::string>& workload_keys) {
  const auto keep_only = [](Node& table, const std::vector<std::string>& keys) {
    std::erase_if(table.children,
                  [&](const Node& member) { return std::ranges::count(keys, member.key) == 0; });
  };
  const std::vector<std::string> system_keys{"machine",        "tunables",       "hz",
                                             "seed",           "cpusched",       "params",
                                             "realtime_limit", "deadline_hrtick"};
  std::vector<std::string> keys{"name", "from", "fresh", "without"};
  keys.insert(keys.end(), workload_keys.begin(), workload_keys.end());

  PS_ASSIGN_OR_RETURN(const std::span<const Node> tables, root.Tables("variant"));
  if (tables.size() > kMaxVariants)
    return tables[kMaxVariants].Error("the limit is ", kMaxVariants, " variants");
  if (tables.empty()) return std::vector<VariantDocument>();
  Node own = root;
  keep_only(own, workload_keys);
  int64_t values = 0;
  std::vector<VariantDocument> variants;
  std::vector<std::string> names;
  for (const Node& table : tables) {
    PS_RETURN_IF_ERROR(table.CheckKeys(keys));
    VariantDocument variant{TaskNameIn(table), own};
    if (variant.name.empty() || std::ranges::count(names, variant.name) > 0) {
      return table.Error("this variant needs a name of its own");
    }
    if (const Node* from = table.Find("from")) {
      const auto earlier = std::ranges::find(variants, from->text, &VariantDocument::name);
      if (earlier == variants.end())
        return from->Error(Unknown("earlier variant", from->text, names));
      variant.root = earlier->root;
    }
    bool fresh = false;
    PS_RETURN_IF_ERROR(table.Get("fresh", fresh));
    keep_only(variant.root, fresh ? system_keys : workload_keys);
    MarkInherited(variant.root);
    PS_RETURN_IF_ERROR(DropTasks(table, variant.root));
    PrepareMachine(table, variant.root);
    PrepareInheritedCgroups(table, variant.root);
    Node changes = table;
    keep_only(changes, workload_keys);
    PS_RETURN_IF_ERROR(Overlay(variant.root, changes));
    values += ValuesIn(variant.root);
    if (values > kMaxValues / 2)
      return table.Error("the variants, each written out, pass the limit of ", kMaxValues / 2,
                         " values");
    variant.root.line = table.line;
    names.push_back(variant.name);
    variants.push_back(std::move(variant));
  }
  return variants;
}

}  // namespace plugsched
