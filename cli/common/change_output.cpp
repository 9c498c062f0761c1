#include "cli/common/change_output.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/resource_output.hpp"
#include "kube/base/readable.hpp"
#include "kube/base/text.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::cli {

Result<std::vector<kube::SizeChange>> changes_of(const FoundVpa& found) {
  const auto gap = std::ranges::find(found.gaps, &kube::kinds::checkpoint, &Gap::kind);
  if (gap != found.gaps.end()) return fail("{}, which hold the history", gap->problem);
  if (found.view->sizes) return found.view->sizes->changes.changes();
  for (const auto& checkpoint : found.view->checkpoints) {
    if (checkpoint->defect.empty()) continue;
    return fail("the checkpoint {} cannot be read: {}", checkpoint->meta.key, checkpoint->defect);
  }
  return {};
}

Span change_of(const kube::Allocations& from, const kube::Allocations& to, kube::SizeField field) {
  const auto words = [&](const kube::Allocations& size) {
    return field(size).value > 0 ? kube::readable(field.resource, field(size)) : "none";
  };
  if (words(from) == words(to)) return words(from);
  return {fmt::format("{} → {}", words(from), words(to)), Style::accent};
}

std::string describe_change(const kube::Allocations& from, const kube::Allocations& to) {
  std::vector<std::string> amounts;
  for (const auto field : kube::size_fields) {
    if (field(from).value <= 0 && field(to).value <= 0) continue;
    amounts.push_back(fmt::format("{}{} {}", name_of(field.resource),
                                  field.is_request() ? "" : " limit",
                                  change_of(from, to, field).text));
  }
  return amounts.empty() ? "no requests" : fmt::to_string(fmt::join(amounts, ", "));
}

std::string describe_cause(const kube::SizeChange& change) {
  std::string text{name_of(change.cause)};
  if (change.trial != kube::SizeChange::Trial::none)
    text += ", trial " + kube::lower_case(name_of(change.trial));
  return change.detail.empty() ? text : fmt::format("{}: {}", text, change.detail);
}

nlohmann::ordered_json json_of(const kube::Sizes& sizes) {
  using Document = nlohmann::ordered_json;
  auto containers = Document::object();
  for (const auto& [name, size] : sizes) {
    auto& entry =
        containers[name.str()] = {{"requests", Document::object()}, {"limits", Document::object()}};
    for (const auto field : kube::size_fields) {
      if (field(size).value <= 0 || field(size) == sizing::no_limit[field.resource]) continue;
      entry[field.is_request() ? "requests" : "limits"][name_of(field.resource)] =
          kube::quantity_of(field.resource, field(size)).str();
    }
  }
  return containers;
}

nlohmann::ordered_json json_of(const kube::SizeChange& change) {
  return {{"number", change.number},
          {"at", kube::format_time(change.at)},
          {"cause", name_of(change.cause)},
          {"trial", text_or_null(name_of(change.trial))},
          {"detail", text_or_null(change.detail)},
          {"before", json_of(change.before)},
          {"after", json_of(change.after)}};
}

}  // namespace plumb::cli
