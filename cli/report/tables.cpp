#include "cli/common/human.hpp"
#include "cli/common/table.hpp"
#include "cli/report/formats.hpp"
#include "kube/base/text.hpp"
#include "sizing/base/amounts.hpp"

namespace plumb::cli::report {
namespace {

constexpr auto right_aligned = Table::Align::right;

using Workloads = std::vector<const WorkloadSummary*>;

std::string with_unit(Resource resource, Amount amount) {
  if (resource == Resource::memory) return human(resource, amount);
  const auto cores = static_cast<double>(amount.value) / 1000;
  return std::abs(cores) < 100 ? fmt::format("{:.3g} cores", cores)
                               : fmt::format("{:.0f} cores", cores);
}

std::string cpu_and_memory(const PerResource<RequestTotals>& totals, Amount RequestTotals::* part) {
  return fmt::format("{} and {}", with_unit(Resource::cpu, totals.cpu.*part),
                     with_unit(Resource::memory, totals.memory.*part));
}

/// `2 -> 587m`, for one pod with all its containers.
std::string change_of(const WorkloadSummary& workload, Resource resource) {
  Amount now;
  Amount then;
  for (const auto& container : workload.containers) {
    const auto& one = container.resources[resource];
    now.value += std::min(one.request, sizing::largest_estimate).value;
    then.value += std::min(one.target.value_or(one.request), sizing::largest_estimate).value;
  }
  return fmt::format("{} -> {}", human(resource, now), human(resource, then));
}

class TablePrinter {
 public:
  TablePrinter(const Report& report, std::size_t top, Console& console)
      : report_(report), ranking_(report.ranking), top_(top), console_(console) {}

  void print() {
    print_headline();
    print_savings();
    print_risk();
    print_notices();
    print_hpa_changes();
    print_left_out();
    print_uncovered();
    print_groups();
  }

 private:
  Span money(Monthly amount) const {
    return {report_.prices.spell(amount), amount.rounded() < 0 ? Style::warning : Style::plain};
  }

  Workloads select(const std::function<bool(const WorkloadSummary&)>& is_wanted) const {
    Workloads found;
    for (const auto& one : ranking_.workloads) {
      if (is_wanted(one)) found.push_back(&one);
    }
    return found;
  }

  /// Prints a list's heading, unless it is empty, and returns the part of it to show.
  template <class Item>
  std::span<const Item> begin_list(std::string_view title, const std::vector<Item>& all) {
    if (all.empty()) return {};
    const auto extent = all.size() > top_
                            ? fmt::format("{} of {}; --top=0 shows all", top_, all.size())
                            : counted(all.size(), "workload");
    console_.line();
    console_.line({{title, Style::bold}, {fmt::format(" ({})", extent), Style::dim}});
    return std::span{all}.first(std::min(top_, all.size()));
  }

  /// A row begins with the namespace and the workload. `cells` gives the rest.
  void print_list(std::string_view title, const Workloads& all, std::vector<Table::Column> columns,
                  const std::function<Line(const WorkloadSummary&)>& cells) {
    columns.insert(columns.begin(), {{"NAMESPACE"}, {"WORKLOAD"}});
    Table table{std::move(columns)};
    for (const auto* const one : begin_list(title, all)) {
      auto row = cells(*one);
      row.insert(row.begin(), {one->ns(), fmt::format("{}", one->ref())});
      table.add(std::move(row));
    }
    if (!all.empty()) table.print(console_);
  }

  void print_headline() {
    const auto& [prices, total] = std::tie(report_.prices, ranking_.total);
    auto scope =
        fmt::format("Cluster {}, {}", report_.cluster,
                    report_.ns.empty() ? "all namespaces" : "namespace " + report_.ns.str());
    if (const auto period = report_.period()) {
      const auto day = [](Time time) { return kube::format_time(time).substr(0, 10); };
      scope += fmt::format(", usage from {} to {}", day(period->first), day(period->second));
    }
    console_.line({{scope, Style::dim}});
    console_.line(
        {{fmt::format("Net savings: {} a month", prices.spell(total.savings.net())), Style::bold},
         fmt::format(" ({} from decreases, less {} for increases)",
                     prices.spell(total.savings.decreases),
                     prices.spell(total.savings.increases))});
    console_.print("Net requests freed: {}, of {} in {}",
                   cpu_and_memory(total.totals, &RequestTotals::freed),
                   cpu_and_memory(total.totals, &RequestTotals::requested),
                   counted(ranking_.workloads.size(), "workload"));
    if (report_.shows_released()) {
      console_.print("Already released: {} a month ({})", prices.spell(total.savings.released),
                     cpu_and_memory(total.totals, &RequestTotals::released));
    }
    console_.line();
    for (const auto& remark : remarks_on(report_)) print_hanging(console_, {"- "}, remark);
  }

  void print_savings() {
    const auto print_changes = [this](std::string_view title, double sign) {
      const auto size = [&](const WorkloadSummary* one) {
        return sign * one->savings.net().rounded();
      };
      auto changed = select([&](const auto& one) { return size(&one) > 0; });
      std::ranges::stable_sort(changed, std::greater{}, size);
      print_list(title, changed,
                 {{"PODS", right_aligned},
                  {"CPU PER POD", right_aligned},
                  {"MEMORY PER POD", right_aligned},
                  {"HISTORY", right_aligned},
                  {"SAVES A MONTH", right_aligned}},
                 [this](const WorkloadSummary& one) -> Line {
                   return {std::to_string(one.pods), change_of(one, Resource::cpu),
                           change_of(one, Resource::memory), human(one.history),
                           money(one.savings.net())};
                 });
    };
    print_changes("Largest savings", 1);
    print_changes("Largest increases", -1);
  }

  void print_risk() {
    constexpr int high_from = 70;
    Workloads at_risk;
    for (const auto position : ranking_.by_risk) at_risk.push_back(&ranking_.workloads[position]);
    print_list("Most risk", at_risk,
               {{"CONTAINER"}, {"HISTORY", right_aligned}, {"SCORE", right_aligned}, {"RISK"}},
               [](const WorkloadSummary& one) -> Line {
                 const auto& risk = one.risks.front();
                 const auto others = one.risks.size() - 1;
                 return {risk.container,
                         human(one.history),
                         {std::to_string(risk.score()),
                          risk.score() >= high_from ? Style::bad : Style::warning},
                         others == 0 ? risk.message()
                                     : fmt::format("{}, and {} more", risk.message(), others)};
               });
  }

  void print_notices() {
    const auto noticed = select([](const auto& one) { return !one.notices.empty(); });
    for (const auto* const one : begin_list("What limits the savings", noticed)) {
      console_.print("{} {}", one->ns(), one->ref());
      for (const auto& [reason, message] : one->notices)
        print_hanging(console_, {{fmt::format("  {}: ", reason), Style::accent}}, message);
    }
  }

  void print_hpa_changes() {
    auto busy = select([](const auto& one) { return one.hpa_change.has_value(); });
    std::ranges::stable_sort(busy, std::greater{},
                             [](const auto* one) { return one->hpa_change->freed; });
    for (const auto* const one : begin_list("CPU that a change to an HPA would free", busy)) {
      const auto& change = *one->hpa_change;
      console_.print("{} {}: {} of {}", one->ns(), one->ref(), human(Resource::cpu, change.freed),
                     human(Resource::cpu, change.requested));
      print_hanging(console_, {"  "}, change.instruction());
    }
  }

  void print_left_out() {
    print_list("Left out of the savings",
               select([](const auto& one) { return !one.note.empty() || one.lacks_history(); }),
               {{"VPA"}, {"HISTORY", right_aligned}, {"WHY"}},
               [](const WorkloadSummary& one) -> Line {
                 return {one.subject.has_vpa ? one.vpa_name() : "<none>", human(one.history),
                         one.note.empty() ? why_history_is_short(one) : one.note};
               });
  }

  void print_uncovered() {
    Table table{{{"NAMESPACE"}, {"WORKLOAD"}, {"PODS", right_aligned}, {"WHY"}}};
    for (const auto& one : begin_list("Not covered", ranking_.uncovered))
      table.add({one.ns, fmt::format("{}", one.workload), std::to_string(one.pods), one.reason});
    if (!ranking_.uncovered.empty()) table.print(console_);
  }

  void print_groups() {
    const auto& by = report_.grouped_by;
    const bool shows_released = report_.shows_released();
    const auto heading = kube::upper_case(by.substr(by.find(':') + 1));
    Table table{{{heading},
                 {"WORKLOADS", right_aligned},
                 {"AT RISK", right_aligned},
                 {"NOT COVERED", right_aligned},
                 {"CPU FREED", right_aligned},
                 {"MEMORY FREED", right_aligned},
                 {"SAVES A MONTH", right_aligned},
                 {shows_released ? "RELEASED" : "", right_aligned}}};
    const auto add = [&](Span name, const GroupSummary& group) {
      const auto freed = [&](Resource resource) {
        return fmt::format("{} of {}", human(resource, group.totals[resource].freed),
                           human(resource, group.totals[resource].requested));
      };
      table.add({std::move(name), std::to_string(group.workloads), std::to_string(group.at_risk),
                 std::to_string(group.uncovered), freed(Resource::cpu), freed(Resource::memory),
                 money(group.savings.net()), shows_released ? money(group.savings.released) : ""});
    };
    for (const auto& [name, group] : ranking_.groups) add(name, group);
    if (ranking_.groups.size() > 1) add({"(all)", Style::bold}, ranking_.total);
    console_.line();
    console_.line({{"Totals", Style::bold}});
    table.print(console_);
  }

  const Report& report_;
  const Ranking& ranking_;
  std::size_t top_;
  Console& console_;
};

}  // namespace

void print_tables(const Report& report, std::size_t top, Console& console) {
  if (!report.ranking.groups.empty()) {
    TablePrinter{report, top, console}.print();
    return;
  }
  if (!report.is_complete()) {
    console.line({"No workloads could be read."});
    return;
  }
  console.line({report.ns.empty()
                    ? "There are no workloads in the cluster."
                    : fmt::format("There are no workloads in the namespace {}; -A looks in all.",
                                  report.ns)});
}

}  // namespace plumb::cli::report
