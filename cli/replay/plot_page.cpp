#include "cli/replay/plot_page.hpp"

#include <cmath>
#include <ostream>

#include "cli/common/human.hpp"
#include "cli/replay/score_sheet.hpp"
#include "embedded/replay_css.hpp"

namespace plumb::cli {
namespace {

using Estimators = std::span<const sizing::Estimator>;

std::string as_page_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool is_markup = std::string_view{"&<>\"'"}.find(c) != std::string_view::npos;
    escaped += is_markup ? fmt::format("&#{};", int{c}) : std::string{c};
  }
  return escaped;
}

/// A CSS class for each estimator, with one of the colors in replay.css.
std::string style_sheet() {
  constexpr int colors = 4;
  std::string css{embedded::replay_css};
  for (int index = 0; const auto name : sizing::estimator_names)
    css += fmt::format(".{} {{ --ink: var(--color-{}); }}\n", name, index++ % colors);
  return css;
}

/// One resource of one workload, in units of a column across and a thousandth of `top_` down.
class Plot {
 public:
  Plot(const PlotData& data, Resource resource) : data_(data), resource_(resource) {
    for (const auto& [readings, totals] : data.columns()) {
      if (readings == 0) continue;
      const double request = std::ranges::max(totals[resource].requested);
      top_ = std::max({top_, totals[resource].peak, request / static_cast<double>(readings),
                       totals[resource].mean_actual().value_or(0)});
    }
    top_ *= 1.04;
  }

  std::string figure(Estimators estimators, Duration warm_up) const {
    const auto columns = data_.columns().size();
    const auto span = data_.column_width() * static_cast<std::int64_t>(columns);
    auto shapes = fmt::format(
        R"(<path class="peak" d="{}"/><path class="mean" d="{}"/>)",
        steps(true, [](const auto& totals, double) { return totals.peak; }),
        steps(true, [](const auto& totals, double readings) { return totals.used / readings; }));
    for (std::size_t at = 0; at < estimators.size(); ++at) {
      shapes += fmt::format(R"(<path class="request {}" d="{}"/>)", name_of(estimators[at]),
                            steps(false, [at](const auto& totals, double readings) {
                              return totals.requested[at] / readings;
                            }));
    }
    if (const auto path = actual_steps(); !path.empty())
      shapes += fmt::format(R"(<path class="request {}" d="{}"/>)", actual_column, path);
    const auto label = [&](double share) { return human(resource_, {std::llround(top_ * share)}); };
    const auto date = [&](Duration after) {
      auto text = kube::format_time(data_.first() + after).substr(0, 16);
      std::ranges::replace(text, 'T', ' ');
      return text;
    };
    return fmt::format(
        R"(<figure><figcaption>{0}</figcaption><div class="y"><span>{1}</span><span>{2}</span>)"
        R"(<span>0</span></div><svg role="img" aria-label="{0} against its requests" )"
        R"(viewBox="0 0 {3} 1000" preserveAspectRatio="none"><rect class="warm-up" width="{4:.1f}" )"
        R"(height="1000"/><path class="rule" d="M0 500H{3}"/>{5}</svg><div class="x">)"
        R"(<span>{6}</span><span>{7}</span><span>{8} UTC</span></div></figure>)",
        resource_ == Resource::cpu ? "CPU" : "Memory", label(1), label(0.5), columns,
        to_seconds(warm_up) / to_seconds(data_.column_width()), shapes, date(0s), date(span / 2),
        date(span));
  }

 private:
  static constexpr std::int64_t bottom = 1000;

  std::int64_t height_of(double value) const { return std::llround(bottom * (1 - value / top_)); }

  /// The line stops where the request is not known.
  std::string actual_steps() const {
    std::string path;
    std::optional<std::int64_t> level;
    const auto& columns = data_.columns();
    for (std::size_t at = 0; at <= columns.size(); ++at) {
      const bool is_end = at == columns.size();
      if (!is_end && columns[at].readings == 0) continue;
      const auto mean = is_end ? std::nullopt : columns[at].totals[resource_].mean_actual();
      const auto height = mean ? std::optional{height_of(*mean)} : std::nullopt;
      if (height == level) continue;
      if (level) path += fmt::format("H{}", at);
      if (height) path += level ? fmt::format("V{}", *height) : fmt::format("M{} {}", at, *height);
      level = height;
    }
    return path;
  }

  /// An area drops to zero where there are no readings, and a line goes on.
  template <class Value>
  std::string steps(bool is_area, Value value_of) const {
    std::string path = is_area ? "M0 1000" : "";
    std::int64_t level = is_area ? bottom : -1;
    for (std::size_t at = 0; at < data_.columns().size(); ++at) {
      const auto& [readings, totals] = data_.columns()[at];
      if (readings == 0 && !is_area) continue;
      const double value =
          readings > 0 ? value_of(totals[resource_], static_cast<double>(readings)) : 0;
      const auto height = height_of(value);
      if (std::exchange(level, height) == height) continue;
      path += path.empty() ? fmt::format("M{} {}", at, height) : fmt::format("H{}V{}", at, height);
    }
    return fmt::format("{}H{}{}", path, data_.columns().size(), is_area ? "V1000Z" : "");
  }

  const PlotData& data_;
  Resource resource_;
  double top_ = 1;
};

/// A row for each estimator, and one for the actual requests. `width` is how many of the scores to
/// show.
std::string score_table(Estimators estimators, std::span<const Scores> scores,
                        const std::optional<Scores>& actual, std::size_t width, bool with_ratios) {
  std::string html = "<div class=\"scores\"><table><tr><td></td>";
  const auto first = lines_of(scores.front());
  for (const auto& line : std::span{first}.first(width)) {
    html += fmt::format("<th{}>{}</th>", line.is_guard ? " class=\"guard\"" : "", line.label);
  }
  const auto add_row = [&](std::string_view name, const Scores& own) {
    html += fmt::format(R"(</tr><tr><th class="key {0}">{0}</th>)", name);
    const auto lines = lines_of(own);
    for (const auto& line : std::span{lines}.first(width)) {
      html += fmt::format("<td>{}</td>", line.text());
    }
  };
  for (std::size_t at = 0; at < scores.size(); ++at) add_row(name_of(estimators[at]), scores[at]);
  if (with_ratios && scores.size() > 1) {
    html += "</tr><tr><th class=\"ratio\">ratio</th>";
    const auto last = lines_of(scores.back());
    for (std::size_t at = 0; at < width; ++at) {
      html += fmt::format(R"(<td class="{}">{}</td>)",
                          last[at].value > first[at].value ? "worse" : "better",
                          ratio_text(last[at].value, first[at].value));
    }
  }
  if (actual) add_row(actual_column, *actual);
  html += "</tr></table>";
  if (const auto coverage = describe_coverage(actual, scores.front()); !coverage.empty())
    html += fmt::format("<p>{}</p>", coverage);
  return html + "</div>\n";
}

}  // namespace

void PlotPage::add(std::string_view workload, const Reading& reading, const Replay::Step& step) {
  if (step.workload >= most_plots) return;
  if (step.workload == plots_.size()) plots_.emplace_back(workload, reading.at);
  plots_[step.workload].add(reading, step);
}

void PlotPage::write(const Replay& replay, std::string_view source, std::ostream& out) const {
  constexpr std::size_t without_guards = 5;
  const auto& rules = replay.rules();
  const auto scores = replay.scores();
  const auto actual = replay.actual_scores();
  out << fmt::format(
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
      R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )"
      R"(style-src 'unsafe-inline'"><title>Replay of {0}</title><style>{1}</style></head><body>)"
      "\n<h1>Replay of {0}</h1><p>{2}</p>\n{3}",
      as_page_text(source), style_sheet(), describe_extent(replay, scores.front()),
      score_table(rules.estimators, scores, actual, ScoreLines{}.size(), true));
  out << R"(<p class="legend"><span class="key mean">mean use</span>)"
         R"(<span class="key peak">peak use</span>)";
  for (const auto estimator : rules.estimators) {
    out << fmt::format(R"(<span class="key {0}">{0}'s request</span>)", name_of(estimator));
  }
  if (actual) out << fmt::format(R"(<span class="key {0}">{0} request</span>)", actual_column);
  out << "<span class=\"key warm-up\">warm-up</span></p>\n";
  for (const auto& data : plots_) {
    out << fmt::format("<section><h2>{}</h2>", as_page_text(data.workload()));
    const auto own = replay.scores_of(data.workload());
    out << (own.front().samples > 0
                ? score_table(rules.estimators, own, replay.actual_scores_of(data.workload()),
                              without_guards, false)
                : "<p>Too short to be scored.</p>");
    for (const auto resource : all_resources) {
      if (data.columns().empty()) continue;
      out << Plot{data, resource}.figure(rules.estimators, rules.warm_up) << '\n';
    }
    out << "</section>\n";
  }
  if (replay.workloads() > plots_.size()) {
    out << fmt::format("<p>Only the first {} of {} workloads are plotted.</p>", plots_.size(),
                       replay.workloads());
  }
  out << "</body></html>\n";
}

}  // namespace plumb::cli
