#include "cli/export/helm_chart.hpp"

#include "kube/base/json.hpp"
#include "kube/base/yaml.hpp"
#include "kube/client/subprocess.hpp"

namespace plumb::cli::exporting {
namespace {

Result<Tree> first_document_of(const std::string& text) {
  return kube::yaml_to_json(text, {.deepest = kube::deepest_json}).map([](const std::string& json) {
    return Tree::parse(json);
  });
}

}  // namespace

Result<std::string> HelmChart::run(std::vector<std::string> arguments) const {
  std::string output;
  const auto rest =
      kube::run_subprocess({.program = helm_,
                            .arguments = std::move(arguments),
                            .timeout = 2min,
                            .advice_if_missing = "See https://helm.sh/docs/intro/install/",
                            .on_output = [&](std::string_view more) { output += more; }},
                           {});
  if (!rest) return fail("helm {}", rest.error().message);
  return output + *rest;
}

Result<> HelmChart::load(const std::string& chart, const std::string& version) {
  namespace fs = std::filesystem;
  const auto charts = folder_.path() / "parent" / "charts";
  fs::create_directories(charts);
  if (fs::exists(chart) && !version.empty())
    return fail("--chart-version is for a chart that Helm downloads, and {} is here", chart);
  if (fs::is_regular_file(chart)) {
    fs::copy_file(chart, charts / "chart.tgz");
  } else {
    const auto loaded = run({fs::exists(chart) ? "package" : "pull", "--version=" + version,
                             "--destination=" + charts.string(), "--", chart});
    if (!loaded) return fail("cannot load the chart {}: {}", chart, loaded.error().message);
  }
  for (const auto& entry : fs::directory_iterator{charts}) archive_ = entry.path();
  return {};
}

Result<std::vector<Tree>> HelmChart::render(const std::filesystem::path& chart,
                                            const Rendering& rendering,
                                            std::vector<std::string> flags) const {
  for (std::size_t index = 0; const auto& text : rendering.values)
    flags.push_back("--values=" + folder_.write(fmt::format("{}.yaml", index++), text).string());
  if (!rendering.checks_schema) flags.emplace_back("--skip-schema-validation");
  const auto output = run(
      std::vector<std::string>{"template", "--skip-tests", "--namespace=" + rendering.ns.str()} +
      flags + std::vector<std::string>{"--", rendering.release, chart.string()});
  if (!output) return fail(output.error());
  std::vector<Tree> objects;
  std::optional<Error> error;
  kube::for_each_document(*output, {.deepest = kube::deepest_json}, [&](const auto& document) {
    if (!document.json) {
      error = document.json.error();
    } else if (*document.json != "null") {
      objects.push_back(Tree::parse(*document.json));
    }
  });
  if (error) return fail("cannot read what helm template printed: {}", error->message);
  return objects;
}

Result<std::vector<Tree>> HelmChart::render(const Rendering& rendering) const {
  return render(archive_, rendering, {});
}

/// No command of Helm prints them without a cluster. A parent chart sees them, and can.
Result<Tree> HelmChart::merged_values(const Rendering& rendering) const {
  const auto about = run({"show", "chart", archive_.string()}).and_then(first_document_of);
  if (!about) return fail(about.error());
  const auto name = text_at(*about, {"name"});
  const Tree dependency{{"name", name}, {"version", text_at(*about, {"version"})}};
  const Tree parent{{"apiVersion", "v2"},
                    {"name", "parent"},
                    {"version", "1.0.0"},
                    {"dependencies", Tree::array({dependency})}};
  folder_.write("parent/Chart.yaml", parent.dump());
  folder_.write("parent/templates/values.yaml", "values: {{ toJson .Values }}\n");

  auto nested = rendering;
  nested.checks_schema = false;
  for (auto& text : nested.values) {
    const auto own = first_document_of(text);
    if (!own) return fail(own.error());
    Tree values{{name, own->is_object() ? *own : Tree::object()}};
    for (const auto* const key : {"global", "tags"}) {
      if (own->contains(key)) values[key] = own->at(key);
    }
    text = values.dump();
  }
  return render(folder_.path() / "parent", nested, {"--show-only=templates/values.yaml"})
      .map([&](const std::vector<Tree>& objects) {
        return tree_at(objects, {"0", "values", name});
      });
}

}  // namespace plumb::cli::exporting
