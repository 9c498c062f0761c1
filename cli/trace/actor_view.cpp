#include "cli/trace/actor_view.hpp"

#include <ostream>
#include <thread>

#include "cli/common/table.hpp"

namespace plumb::cli {
namespace {

using tracing::ActorRow;

struct ReplicaActors {
  std::string replica;
  bool leads = false;
  std::vector<ActorRow> tree;
};

Result<std::vector<ReplicaActors>> read_actors(Replicas& replicas,
                                               const tracing::Target& preferred) {
  std::vector<ReplicaActors> all;
  const auto read = replicas.for_each([&](DebugClient& replica) {
    return replica.state().and_then([&](const tracing::TracingState& state) {
      return replica.actors(preferred).map([&](std::vector<ActorRow> tree) {
        all.push_back({replica.name(), state.leads, std::move(tree)});
      });
    });
  });
  if (!read) return fail(read.error());
  if (std::ranges::any_of(all, &ReplicaActors::leads))
    std::erase_if(all, std::not_fn(&ReplicaActors::leads));
  return all;
}

std::string label_of(const ActorRow& row) {
  auto text = std::string(static_cast<std::size_t>(2 * row.level), ' ') + row.kind.str();
  if (!row.label.empty()) text += fmt::format(" of {}", row.label);
  return row.running == 0 ? text + " (down)" : text;
}

/// Watching leaves these out, so that the tree fits on a screen.
bool is_unremarkable(const ActorRow& row, const tracing::Target& preferred) {
  const bool is_named = !preferred.name.empty() && preferred.covers(row.vpa);
  return !row.vpa.name.empty() && !is_named && row.mailbox + row.restarts == 0 && row.busy < 0.01;
}

void print_actors(const ReplicaActors& actors, const TraceChoices& choices, Console& console) {
  constexpr auto right = Table::Align::right;
  Table table{{{"ACTOR"},
               {"VPA"},
               {"MSG/S", right},
               {"BUSY", right},
               {"MAILBOX", right},
               {"QUEUE", right},
               {"RESTARTS", right}}};
  const auto count = [](std::int64_t number, Style style) {
    return Span{std::to_string(number), number > 0 ? style : Style::plain};
  };
  for (const auto& row : actors.tree) {
    auto vpa = row.vpa.name.empty() ? "" : fmt::format("{}", row.vpa);
    if (row.running > 1) vpa = fmt::format("{} others", row.running);
    table.add(
        {{label_of(row), row.running == 0 ? Style::bad : Style::plain},
         vpa,
         fmt::format("{:.1f}", row.rate),
         {fmt::format("{:.1f}%", 100 * row.busy), row.busy > 0.5 ? Style::warning : Style::plain},
         count(row.mailbox, Style::warning),
         count(row.queued, Style::warning),
         count(row.restarts, Style::bad)});
  }
  console.line({{actors.replica, Style::bold},
                fmt::format(", {}, at {}", actors.leads ? "the leader" : "not the leader",
                            kube::format_time(kube::system_clock().now()))});
  table.print(console);
  if (choices.watches) console.line();
}

/// Adds the rows that `is_unremarkable` to the row that sums the other VPAs.
std::vector<ActorRow> condensed(const std::vector<ActorRow>& tree,
                                const tracing::Target& preferred) {
  std::vector<ActorRow> rows;
  std::optional<ActorRow> others;
  for (const auto& row : tree) {
    if (others && others->kind != row.kind) rows.push_back(*std::exchange(others, std::nullopt));
    if (!is_unremarkable(row, preferred) && row.running <= 1) {
      rows.push_back(row);
    } else if (others) {
      others->add(row);
    } else {
      others = row;
    }
  }
  if (others) rows.push_back(*others);
  return rows;
}

}  // namespace

Result<Exit> show_actors(Replicas& replicas, const TraceChoices& choices, Console& console) {
  const auto began = kube::system_clock().uptime();
  // A replica reports rates since its tree was last read.
  if (const auto first = read_actors(replicas, choices.target); !first) return fail(first.error());
  for (bool goes_on = true; goes_on; goes_on = choices.watches && !choices.is_over(began)) {
    std::this_thread::sleep_for(1s);
    if (trace_is_interrupted) break;
    auto all = read_actors(replicas, choices.target);
    if (!all) return fail(all.error());
    if (choices.format == "text" && choices.watches) console.clear_screen();
    for (auto& one : *all) {
      if (choices.format == "json") {
        console.raw() << with_replica(encode(one.tree), one.replica) << '\n';
        continue;
      }
      if (choices.watches) one.tree = condensed(one.tree, choices.target);
      print_actors(one, choices, console);
    }
    if (!console.raw().flush() && !trace_is_interrupted) return fail("cannot write the output");
  }
  return Exit::success;
}

}  // namespace plumb::cli
