#include <set>

#include "cli/common/change_output.hpp"
#include "cli/common/human.hpp"
#include "cli/common/table.hpp"
#include "cli/explain/chart.hpp"
#include "cli/explain/explanation.hpp"
#include "kube/base/readable.hpp"
#include "kube/base/text.hpp"
#include "sizing/settings/proportional_rule_text.hpp"

namespace plumb::cli::explain {
namespace {

/// A label on the left and an amount on the right of one column.
std::string step_lead(std::string_view label, std::string_view amount) {
  constexpr std::size_t width = 22;
  return fmt::format("    {} {:>{}}  ", label, amount, width - std::min(label.size(), width - 1));
}

class TextPrinter {
 public:
  TextPrinter(const Explanation& explanation, Console& console)
      : it_(explanation), console_(console) {}

  void print() {
    const auto& spec = it_.vpa->spec;
    console_.line({{fmt::format("VPA {}", it_.vpa->meta.key), Style::bold},
                   fmt::format(" targets {} in mode {}",
                               spec.target ? fmt::format("{}", *spec.target) : "nothing",
                               name_of(spec.mode()))});
    print_settings();
    for (const auto& container : it_.containers) print_container(container);
    print_pods();
    for (const auto& hold : it_.holds) print_hold(hold);
    if (it_.last_change) print_last_change(*it_.last_change);
    if (it_.suggestion) print_suggestion(*it_.suggestion);
    print_notes();
    print_events();
  }

 private:
  std::string ago(Time time) const { return human(it_.now - time) + " ago"; }

  void heading(const Line& line) {
    console_.line();
    console_.line(line);
  }

  void hang(Line lead, std::string_view text) { print_hanging(console_, std::move(lead), text); }

  std::string source_of(const SettingExplanation& setting) const {
    switch (setting.source) {
      case SettingExplanation::Source::policy:
        return "SizingPolicy " + it_.policy;
      case SettingExplanation::Source::workload:
        return fmt::format("annotation on {}", *it_.vpa->spec.target);
      case SettingExplanation::Source::vpa:
        return "the VPA";
      case SettingExplanation::Source::flags:
        break;
    }
    return "default";
  }

  /// A VPA with nothing but a spec needs no such table.
  void print_settings() {
    if (it_.vpa->annotations.empty()) return;
    constexpr std::size_t widest = 70;
    Table table{{{"SETTING"}, {"FROM"}, {"VALUE"}}};
    for (const auto& setting : it_.settings) {
      const auto value = kube::replace_all(kube::trim(setting.value), "\n", " ");
      const bool is_default = setting.source == SettingExplanation::Source::flags;
      table.add({setting.name,
                 {source_of(setting), is_default ? Style::dim : Style::plain},
                 {fmt::format("{:.{}}{}{}", value, widest, width_of(value) > widest ? "..." : "",
                              setting.is_invalid ? " (invalid)" : ""),
                  setting.is_invalid ? Style::warning : Style::plain}});
    }
    console_.line();
    table.print(console_);
  }

  std::string history_of(const ContainerExplanation& container) const {
    if (!container.absence.empty()) return container.absence;
    const auto& saved = container.checkpoint->history;
    auto text =
        counted(static_cast<std::size_t>(std::max<std::int64_t>(saved.sample_count, 0)), "sample");
    if (saved.first_sample && saved.last_sample) {
      text += fmt::format(" over {}, the last {}", human(*saved.last_sample - *saved.first_sample),
                          ago(*saved.last_sample));
    }
    return text;
  }

  void print_container(const ContainerExplanation& container) {
    console_.line();
    hang({{"Container " + container.name.str(), Style::bold}, ": "}, history_of(container));
    for (const auto resource : all_resources) {
      const auto& stated = container.stated;
      const bool has_steps =
          std::ranges::count(container.steps, resource, &sizing::DerivationStep::resource) > 0;
      if (!stated.target[resource] && !has_steps) continue;
      console_.line({{fmt::format("  {:<8}", name_of(resource)), Style::bold},
                     "target ",
                     {figure(stated.target, resource), Style::good},
                     fmt::format(", bounds {} to {}", figure(stated.lower_bound, resource),
                                 figure(stated.upper_bound, resource))});
      if (!container.usage[resource].empty()) print_chart(container, resource);
      print_steps(container, resource);
    }
  }

  void print_chart(const ContainerExplanation& container, Resource resource) {
    constexpr std::string_view legend = "R request, T target";
    constexpr std::size_t room_for_end = 8;
    const auto margin = step_lead("", "").size();
    const auto room = std::max(console_.terminal().columns, margin + 2 * room_for_end) - margin;
    const auto width = std::min(Chart::usual_width, room - room_for_end);
    const auto chart = draw_chart(resource, container.usage[resource], container.requests[resource],
                                  container.stated.target[resource], width);
    console_.line({step_lead("usage", human(resource, chart.from)),
                   {chart.bars, Style::accent},
                   "  " + human(resource, chart.to)});
    if (width + 2 + legend.size() <= room) {
      console_.line({step_lead("", ""), chart.marks, "  ", {legend, Style::dim}});
    } else {
      console_.line({{step_lead(legend, ""), Style::dim}, chart.marks});
    }
  }

  void print_steps(const ContainerExplanation& container, Resource resource) {
    for (const auto& step : container.steps) {
      if (step.resource != resource) continue;
      const auto target = step.target ? kube::readable(resource, *step.target) : "";
      hang({step_lead(step.kind, target)}, step.detail);
    }
  }

  Span next_for(const PodExplanation& pod) const {
    switch (pod.next) {
      case PodExplanation::Next::held:
        return {"held: " + pod.why, Style::warning};
      case PodExplanation::Next::eviction:
        return {"evict: " + pod.why, Style::accent};
      case PodExplanation::Next::resize:
        return {"resize in place: " + pod.why, Style::accent};
      case PodExplanation::Next::later:
        return fmt::format("{}: {}", pod.at ? "in " + human(*pod.at - it_.now) : "later", pod.why);
      case PodExplanation::Next::nothing:
        break;
    }
    return "nothing: " + pod.why;
  }

  void print_pods() {
    constexpr std::size_t most_shown = 20;
    if (it_.pods.empty()) return;
    const auto shown = std::span{it_.pods}.first(std::min(it_.pods.size(), most_shown));
    Table table{{{"POD"}, {"CONTAINER"}, {"CPU"}, {"MEMORY"}, {"NEXT"}}};
    for (const auto& pod : shown) add_rows(pod, table);
    console_.line();
    table.print(console_);
    if (shown.size() < it_.pods.size()) {
      console_.print("and {} more; -o json has them all", it_.pods.size() - shown.size());
    }
    for (const auto& note : size_notes()) console_.line({{note, Style::dim}});
  }

  void add_rows(const PodExplanation& pod, Table& table) const {
    for (const auto& size : pod.sizes) {
      const bool is_first = &size == &pod.sizes.front();
      const auto row = [&](std::string_view name, Span what, auto list, Span next) {
        table.add(
            {name, std::move(what), change_of(size.current.*list, size.wanted.*list, Resource::cpu),
             change_of(size.current.*list, size.wanted.*list, Resource::memory), std::move(next)});
      };
      row(is_first ? pod.name.view() : "", size.container, &kube::Requirements::requests,
          is_first ? next_for(pod) : "");
      if (size.current.limits != size.wanted.limits) {
        row("", {"  limits", Style::dim}, &kube::Requirements::limits, "");
      }
    }
  }

  /// What kept a pod's wanted size from being the target.
  std::set<std::string> size_notes() const {
    std::set<std::string> notes;
    const auto add = [&](const PodExplanation::Size& size, sizing::SizeNote note) {
      for (const auto resource : all_resources) {
        if (!size.notes.has(resource, note)) continue;
        notes.insert(fmt::format("{}: {}", size.container, sizing::describe(resource, note)));
      }
    };
    for (const auto& pod : it_.pods) {
      for (const auto& size : pod.sizes) {
        for (const auto note : sizing::all_size_notes) {
          if (!is_about_unscaled_limit(note)) add(size, note);
        }
      }
    }
    return notes;
  }

  std::string source_of(const HoldExplanation& hold) const {
    if (hold.source == HoldExplanation::Source::plan)
      return "worked out here, and not in the status";
    if (hold.source == HoldExplanation::Source::event)
      return "in an event " + ago(*hold.reported_at);
    return hold.reported_at ? "in the status for " + human(it_.now - *hold.reported_at)
                            : "in the status";
  }

  void print_hold(const HoldExplanation& hold) {
    console_.line();
    const auto pods = hold.pods.empty() ? "" : counted(hold.pods.size(), "pod") + ", ";
    print_hanging(console_, {{"Held: " + hold.reason, Style::warning}, " "},
                  {fmt::format("({}{})", pods, source_of(hold)), Style::dim});
    hang({"  Cause:  "}, hold.cause);
    if (!hold.remedy.empty()) hang({{"  Remedy: ", Style::bold}}, hold.remedy);
  }

  void print_last_change(const kube::SizeChange& change) {
    console_.line();
    hang({{"Last change", Style::bold}, fmt::format(" {}: ", ago(change.at))},
         describe_cause(change));
    for (const auto& [name, after] : change.after) {
      if (change.before.of(name) != after)
        hang({fmt::format("  {}: ", name)}, describe_change(change.before.of(name), after));
    }
  }

  void print_suggestion(const RuleSuggestion& suggestion) {
    if (suggestion.containers.empty()) return;
    heading({{"Suggested rule", Style::bold},
             suggestion.is_from_prometheus ? ", from the past in Prometheus" : ""});
    for (const auto& basis : suggestion.containers)
      hang({fmt::format("  {}: ", basis.container)},
           fmt::to_string(fmt::join(basis.sentences, " ")));
    if (suggestion.rules.empty()) return;
    heading({{fmt::format("    {}: |", kube::proportional_annotation), Style::good}});
    const auto text = print_rules(suggestion.rules);
    for (const auto line : kube::split(kube::trim(text), "\n"))
      console_.line({{fmt::format("      {}", line), Style::good}});
  }

  void print_notes() {
    if (it_.notes.empty() && it_.gaps.empty()) return;
    heading({{"Notes", Style::bold}});
    for (const auto& [kind, text] : it_.notes) hang({"  ", {kind, Style::warning}, ": "}, text);
    for (const auto& sentence : sentences_on(it_.gaps))
      hang({"  ", {"NotRead", Style::warning}, ": "}, sentence);
  }

  void print_events() {
    if (it_.events.empty()) return;
    heading({{"Events", Style::bold}});
    for (const auto& event : it_.events) {
      hang({fmt::format("  {:>9}  ", ago(event.at)),
            {event.reason, event.is_warning ? Style::warning : Style::plain},
            ": "},
           event.message);
    }
  }

  const Explanation& it_;
  Console& console_;
};

}  // namespace

void print_text(const Explanation& explanation, Console& console) {
  TextPrinter{explanation, console}.print();
}

}  // namespace plumb::cli::explain
