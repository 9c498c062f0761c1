#include "cli/convert/convert.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "cli/common/kubectl_flags.hpp"
#include "cli/convert/old_tool.hpp"
#include "kube/api/vpa.hpp"
#include "kube/base/text.hpp"
#include "kube/base/yaml.hpp"
#include "kube/client/read_file.hpp"
#include "sizing/settings/proportional_rule_text.hpp"

namespace plumb::cli::convert {
namespace {

constexpr std::size_t largest_manifest = std::size_t{8} << 20;

/// YAML would take a name such as `no` or `1e3` for something else.
std::string yaml_name(const Name& name) {
  return kube::yaml_to_json(name.str()) == fmt::format("{:?}", name.view()) &&
                 !kube::is_digit(name.view().front())
             ? name.str()
             : fmt::format("{:?}", name.view());
}

std::string policies_of(const Conversion& conversion) {
  std::map<Name, std::vector<std::string_view>> controlled;
  for (const auto& rule : conversion.rules)
    controlled[rule.container].push_back(name_of(rule.resource));
  std::string text;
  for (const auto& [container, resources] : controlled) {
    text += fmt::format("      - containerName: {}\n        controlledResources: [{}]\n",
                        yaml_name(container), fmt::join(resources, ", "));
    if (std::ranges::count(conversion.keep_limits, container) > 0)
      text += "        controlledValues: RequestsOnly\n";
  }
  return text;
}

std::string manifest_of(const Conversion& conversion) {
  const auto& [ns, name] = conversion.target;
  const auto rules = print_rules(conversion.rules);
  return fmt::format(R"(apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata:
  name: {0}{1}
  annotations:
    {2}: |
      {3}
spec:
  targetRef: {{apiVersion: apps/v1, kind: {4}, name: {0}}}
  updatePolicy: {{updateMode: {6}, minReplicas: 1}}
  resourcePolicy:
    containerPolicies:
{5}      - containerName: "*"
        mode: "Off"
)",
                     yaml_name(name), ns.empty() ? "" : "\n  namespace: " + yaml_name(ns),
                     kube::proportional_annotation,
                     kube::replace_all(kube::trim(rules), "\n", "\n      "), conversion.kind,
                     policies_of(conversion),
                     conversion.is_dry_run ? R"("Off")" : "InPlaceOrRecreate");
}

void print_yaml(std::span<const Conversion> all, Console& console) {
  for (const auto& conversion : all) {
    if (&conversion != all.data()) console.print("---");
    for (const auto& note : conversion.notes) {
      for (std::string_view lead = "# -"; const auto& line : kube::wrap(printable(note), 96))
        console.line({{fmt::format("{} {}", std::exchange(lead, "#  "), line), Style::dim}});
    }
    console.raw() << manifest_of(conversion);
    // Nobody reads the comments of what is piped to kubectl.
    if (conversion.is_incomplete) {
      console.complain(
          fmt::format("{}: its ConfigMap is not among the files, and may override these amounts",
                      conversion.target.name));
    }
  }
}

/// JSON has no comments, so the notes go to standard error.
void print_json(std::span<const Conversion> all, Console& console) {
  nlohmann::ordered_json list{{"apiVersion", "v1"}, {"kind", "List"}};
  for (const auto& conversion : all) {
    for (const auto& note : conversion.notes)
      console.complain(fmt::format("{}: {}", conversion.target.name, note));
    list["items"].push_back(
        nlohmann::ordered_json::parse(kube::yaml_to_json(manifest_of(conversion)).value()));
  }
  if (!all.empty()) console.json(all.size() == 1 ? list["items"][0] : list);
}

class ConvertTask final : public Task {
 public:
  explicit ConvertTask(flags::FlagSet& flags) {
    const auto add_file = [this](std::string_view path) {
      files_.emplace_back(path);
      return Result<>{};
    };
    flags
        .add_custom("filename", "FILE", "",
                    "A manifest or a configuration file, the same as a FILE argument. - means "
                    "standard input",
                    add_file)
        .letter('f');
    flags.add("namespace", namespace_, "The workload's namespace. It overrides the manifest")
        .letter('n');
    flags
        .add("mode", mode_,
             "With only, the rule alone sets the size. With floor, usage and OOM kills can raise "
             "the size above the rule's amount")
        .one_of({"only", "floor"});
    add_output_flag(flags, output_, {"yaml", "json"});
    for (const auto* const tool : tools_) declare_flags(*tool, flags, given_[tool]);
  }

  Result<Exit> run(const Invocation& call) override {
    const auto* const tool = std::ranges::find(tools_, call.arguments[0], &OldTool::name);
    if (tool == tools_.end()) {
      return call.misused(
          fmt::format("convert knows addon-resizer and cpvpa, not {:?}", call.arguments[0]));
    }
    const auto given = gather(**tool, call.arguments.subspan(1));
    if (!given) return call.misused(given.error().message);
    const auto manifests = read_files();
    auto errors = manifests.errors();
    std::vector<Conversion> converted;
    for (auto& result : convert_all(**tool, manifests, *given)) {
      if (result) {
        for (auto& one : result->rules) one.rule.is_only_source = mode_ == "only";
        converted.push_back(std::move(*result));
      } else {
        errors.push_back(result.error());
      }
    }
    (output_ == "json" ? print_json : print_yaml)(converted, call.console);
    for (const auto& error : errors) call.console.complain(error.message);
    const bool is_complete =
        errors.empty() && std::ranges::none_of(converted, &Conversion::is_incomplete);
    return is_complete ? Exit::success : Exit::failure;
  }

 private:
  /// The arguments are files, and then what came after `--`: the tool's command line.
  Result<TextByName> gather(const OldTool& tool, std::span<const std::string> arguments) {
    for (const auto& [owner, flags] : given_) {
      if (owner != &tool && !flags.empty())
        return fail("--{} is a flag of {}, not of {}", flags.begin()->first, owner->name,
                    tool.name);
    }
    auto given = given_[&tool];
    const auto command_line = std::ranges::find_if(arguments, [&](const std::string& word) {
      const auto program = std::string_view{word}.substr(word.rfind('/') + 1);
      return (word.size() > 1 && word[0] == '-') ||
             std::ranges::count(tool.program_names, program) > 0;
    });
    files_.insert(files_.end(), arguments.begin(), command_line);
    auto more = read_flags(tool, {command_line, arguments.end()});
    if (!more) return more;
    given.merge(*more);
    if (files_.empty() && given.empty()) {
      if (::isatty(STDIN_FILENO)) return fail("give {}'s flags, or its manifest", tool.name);
      files_.emplace_back("-");
    }
    if (!namespace_.empty()) given["namespace"] = namespace_;
    return given;
  }

  Manifests read_files() const {
    Manifests manifests;
    for (const auto& file : files_) {
      const bool is_stdin = file == "-";
      if (const auto text = kube::read_file(is_stdin ? "/dev/stdin" : file, largest_manifest)) {
        manifests.add(is_stdin ? "standard input" : file, *text);
      } else {
        manifests.add_error(text.error());
      }
    }
    return manifests;
  }

  std::array<const OldTool*, 2> tools_{&addon_resizer(), &cpvpa()};
  std::map<const OldTool*, TextByName> given_;
  std::vector<std::string> files_;
  std::string namespace_;
  std::string mode_ = "only";
  std::string output_;
};

}  // namespace
}  // namespace plumb::cli::convert

namespace plumb::cli {

Subcommand convert_command() {
  return {
      .name = "convert",
      .summary = "Print the VPA that replaces addon-resizer or cpvpa",
      .description =
          "Give the manifests that run the old tool, including its ConfigMap. Or give the old "
          "tool's flags and its configuration file. You can paste its command line after --. "
          "Comments in the output say what does not carry over. No cluster is read or changed.",
      .arguments = {"addon-resizer|cpvpa [FILE...]", 1, Subcommand::Arguments::unlimited},
      .examples = {{"From the manifest that runs it", "convert addon-resizer metrics-server.yaml"},
                   {"From its flags",
                    "convert addon-resizer --deployment=web --container=app --memory=64Mi "
                    "--extra-memory=4Mi"},
                   {"From a configuration, as a floor that usage can exceed",
                    "convert cpvpa --target=deployment/typha -n kube-system --mode=floor "
                    "config.json"}},
      .make = make_task<convert::ConvertTask>};
}

}  // namespace plumb::cli
