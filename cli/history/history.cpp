#include "cli/history/history.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/change_output.hpp"
#include "cli/common/human.hpp"
#include "cli/common/resource_output.hpp"
#include "cli/common/table.hpp"
#include "kube/client/clock.hpp"

namespace plumb::cli {
namespace {

void print_change_table(std::span<const kube::SizeChange> changes, Console& console) {
  const auto is_shown = [&](kube::SizeField field) {
    const auto has_it = [&](const kube::Sizes::Entry& one) { return field(one.second).value > 0; };
    return field.is_request() || std::ranges::any_of(changes, [&](const kube::SizeChange& one) {
             return std::ranges::any_of(one.before, has_it) ||
                    std::ranges::any_of(one.after, has_it);
           });
  };
  std::vector<Table::Column> columns{{"CHANGE"}, {"TIME"}, {"AGE"}, {"CONTAINER"}};
  constexpr std::array headings{"CPU", "CPU LIMIT", "MEMORY", "MEMORY LIMIT"};
  std::vector<kube::SizeField> fields;
  for (std::size_t index = 0; const auto field : kube::size_fields) {
    const auto* const heading = headings.at(index++);
    if (!is_shown(field)) continue;
    fields.push_back(field);
    columns.push_back({heading});
  }
  columns.push_back({"CAUSE"});

  Table table{std::move(columns)};
  const auto now = kube::system_clock().now();
  for (const auto& change : changes) {
    bool is_first = true;
    for (const auto& [name, after] : change.after) {
      if (change.before.of(name) == after) continue;
      Line row{"", "", "", name};
      if (is_first)
        row = {fmt::to_string(change.number), kube::format_time(change.at), human(now - change.at),
               name};
      for (const auto field : fields)
        row.push_back(change_of(change.before.of(name), after, field));
      if (std::exchange(is_first, false)) row.emplace_back(describe_cause(change));
      table.add(std::move(row));
    }
  }
  table.print(console);
}

std::string_view why_no_changes(const sizing::VpaView& view) {
  if (view.sizes) return "no change has reached its pods yet";
  if (view.vpa->spec.mode() == kube::UpdateMode::off) return "it is in mode Off";
  return "no change is stored; only plumb run stores them, and only for the VPAs that it "
         "recommends for";
}

class HistoryTask final : public Task {
 public:
  explicit HistoryTask(flags::FlagSet& flags) : cluster_(flags, ClusterFlags::Namespaces::one) {
    add_output_flag(flags, output_);
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = cluster_.check(); !checked)
      return call.misused(checked.error().message);
    const auto arg = ResourceArg::parse(call.arguments);
    if (!arg) return call.misused(arg.error().message);
    auto cluster = cluster_.connect(call.host.process, call.console);
    if (!cluster) return fail(cluster.error());
    const auto found = look_up_vpa(cluster->api, call.console, *arg, cluster->ns);
    const auto changes = found.and_then(changes_of);
    if (!changes) return fail(changes.error());

    const auto& vpa = *found->view->vpa;
    if (output_ == "json") {
      auto entries = nlohmann::ordered_json::array();
      for (const auto& change : *changes) entries.push_back(json_of(change));
      call.console.json(
          {{"namespace", vpa.meta.key.ns.view()},
           {"name", vpa.meta.key.name.view()},
           {"target", text_or_null(vpa.spec.target ? fmt::format("{}", *vpa.spec.target) : "")},
           {"changes", std::move(entries)}});
    } else if (changes->empty()) {
      call.console.print("{} has no history: {}", vpa_phrase(vpa), why_no_changes(*found->view));
    } else {
      print_change_table(*changes, call.console);
    }
    return Exit::success;
  }

 private:
  ClusterFlags cluster_;
  std::string output_;
};

}  // namespace

Subcommand history_command() {
  return {.name = "history",
          .summary = "Show the last 32 changes of a workload's size, and their causes",
          .arguments = {"NAME | KIND/NAME", 1, 2},
          .examples = {{"What changed last night?", "history deployment/web -n shop"},
                       {"The last change", "history web -o json | jq '.changes[-1]'"}},
          .make = make_task<HistoryTask>};
}

}  // namespace plumb::cli
