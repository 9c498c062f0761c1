// A preview as text and as JSON.

#include <nlohmann/json.hpp>

#include "cli/common/resource_output.hpp"
#include "cli/common/table.hpp"
#include "cli/plan/preview.hpp"

namespace plumb::cli::plan {
namespace {

using nlohmann::ordered_json;

std::string_view name_of(sizing::Coverage coverage) {
  constexpr std::array names{"Covered", "InvalidPolicy", "HandWrittenVpa", "OptedOut",
                             "NotSelected"};
  return names.at(static_cast<std::size_t>(coverage));
}

std::string_view name_of(sizing::VpaEdit edit) {
  constexpr std::array names{"none", "create", "update", "delete"};
  return names.at(static_cast<std::size_t>(edit));
}

/// Empty if no policy selects it any more.
std::string_view policy_of(const sizing::Enrolment& enrolment) {
  return enrolment.selected_by.empty() ? "" : enrolment.selected_by.front()->name().view();
}

std::string mode_or_reason(const sizing::Enrolment& enrolment) {
  if (enrolment.wanted) return std::string{kube::name_of(enrolment.wanted->spec().mode())};
  if (enrolment.coverage == sizing::Coverage::hand_written)
    return fmt::format("has the VPA {}", enrolment.entry.hand_written->meta.key.name);
  if (enrolment.coverage == sizing::Coverage::opted_out) return "opted out";
  return enrolment.selected_by.empty() ? "not selected" : "the policy is invalid";
}

std::string_view edit_in_words(const sizing::Enrolment& enrolment) {
  if (enrolment.edit != sizing::VpaEdit::none) return name_of(enrolment.edit);
  return enrolment.wanted ? "unchanged" : "";
}

/// Empty if it would have none.
Name vpa_of(const sizing::Enrolment& enrolment) {
  if (enrolment.wanted) return enrolment.wanted->key().name;
  return enrolment.entry.hand_written ? enrolment.entry.hand_written->meta.key.name : Name{};
}

void print_policies(const Preview& preview, Console& console) {
  constexpr auto right = Table::Align::right;
  Table table{{{"POLICY"},
               {"FROM"},
               {"PRIORITY", right},
               {"COVERED", right},
               {"ACTING", right},
               {"LOST-TO-POLICIES", right},
               {"LOST-TO-VPAS", right},
               {"OPTED-OUT", right}}};
  for (const auto& [policy, is_from_file, counts] : preview.policies) {
    Line row{policy->name(), is_from_file ? "file" : "cluster"};
    for (const auto number : {policy->priority, counts.covered, counts.acting,
                              counts.lost_to_policies, counts.lost_to_vpas, counts.opted_out})
      row.emplace_back(fmt::to_string(number));
    table.add(std::move(row));
  }
  table.print(console);
}

void add_rows(const WorkloadPreview& one, Table& table) {
  const auto& enrolment = one.enrolment;
  Line lead{one.workload().meta.key.ns,
            fmt::format("{}", one.workload().ref()),
            policy_of(enrolment),
            {mode_or_reason(enrolment), enrolment.wanted ? Style::plain : Style::warning},
            edit_in_words(enrolment)};
  if (one.containers.empty()) {
    if (enrolment.wanted) lead.insert(lead.end(), {"", "", "", {"no history yet", Style::dim}});
    table.add(lead);
  }
  for (const auto& container : one.containers) {
    const auto add = [&](Span what, auto list, std::string_view note) {
      auto row = std::exchange(lead, Line(lead.size(), ""));
      row.push_back(std::move(what));
      for (const auto resource : all_resources)
        row.push_back(change_of(container.current.*list, container.wanted.*list, resource));
      row.emplace_back(note, Style::dim);
      table.add(std::move(row));
    };
    add(container.name, &kube::Requirements::requests,
        container.has_history ? std::string_view{one.problem} : "no history yet");
    if (container.current.limits != container.wanted.limits)
      add({"  limits", Style::dim}, &kube::Requirements::limits, "");
  }
}

ordered_json workload_entry(const WorkloadPreview& one) {
  const auto& enrolment = one.enrolment;
  auto containers = ordered_json::array();
  for (const auto& container : one.containers) {
    containers.push_back({{"name", container.name.view()},
                          {"hasHistory", container.has_history},
                          {"current", json_of(container.current)},
                          {"wanted", json_of(container.wanted)}});
  }
  const auto& wanted = enrolment.wanted;
  return {{"namespace", one.workload().meta.key.ns.view()},
          {"kind", one.workload().kind->name},
          {"name", one.workload().meta.key.name.view()},
          {"coverage", name_of(enrolment.coverage)},
          {"policy", text_or_null(policy_of(enrolment))},
          {"mode", text_or_null(wanted ? kube::name_of(wanted->spec().mode()) : "")},
          {"vpa", text_or_null(vpa_of(enrolment).view())},
          {"change", name_of(enrolment.edit)},
          {"containers", containers},
          {"problem", text_or_null(one.problem)}};
}

}  // namespace

void print_text(const Preview& preview, Console& console) {
  print_policies(preview, console);
  console.line();
  if (preview.workloads.empty()) {
    console.print("No workload is selected.");
  } else {
    Table table{{{"NAMESPACE"},
                 {"WORKLOAD"},
                 {"POLICY"},
                 {"MODE"},
                 {"VPA"},
                 {"CONTAINER"},
                 {"CPU"},
                 {"MEMORY"},
                 {""}}};
    for (const auto& workload : preview.workloads) add_rows(workload, table);
    table.print(console);
    console.line();
    console.print(
        "Decreases still wait for history, a trial and a window. Mode Off changes no pod.");
  }
  for (const auto& note : preview.notes) print_hanging(console, {{"Note: ", Style::warning}}, note);
}

nlohmann::ordered_json as_json(const Preview& preview) {
  auto policies = ordered_json::array();
  for (const auto& [policy, is_from_file, counts] : preview.policies) {
    policies.push_back({{"name", policy->name().view()},
                        {"from", is_from_file ? "file" : "cluster"},
                        {"priority", policy->priority},
                        {"covered", counts.covered},
                        {"acting", counts.acting},
                        {"lostToPolicies", counts.lost_to_policies},
                        {"lostToVpas", counts.lost_to_vpas},
                        {"optedOut", counts.opted_out}});
  }
  auto workloads = ordered_json::array();
  for (const auto& workload : preview.workloads) workloads.push_back(workload_entry(workload));
  return {{"policies", policies},
          {"workloads", workloads},
          {"notes", preview.notes},
          {"complete", is_complete_despite(preview.gaps)},
          {"gaps", json_of(preview.gaps)}};
}

}  // namespace plumb::cli::plan
