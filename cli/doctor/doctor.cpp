#include "cli/doctor/doctor.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/kubectl_flags.hpp"
#include "cli/common/table.hpp"
#include "cli/doctor/checks.hpp"

namespace plumb::cli {
namespace doctor {
namespace {

struct VerdictFormat {
  std::string_view name;
  Style style;
};

constexpr std::array<VerdictFormat, 4> verdict_formats{{{"passed", Style::good},
                                                        {"skipped", Style::dim},
                                                        {"warning", Style::warning},
                                                        {"failed", Style::bad}}};

const VerdictFormat& format_of(Verdict verdict) {
  return verdict_formats.at(static_cast<std::size_t>(verdict));
}

/// Prints each finding as it is made, or gathers them as JSON.
class FindingPrinter {
 public:
  FindingPrinter(Console& console, bool is_json, const ClusterState& cluster)
      : console_(console),
        is_json_(is_json),
        is_for_tenant_(!cluster.hints.stated_namespace.empty() && cluster.components.empty()) {}

  void add(std::string_view check, const Finding& finding) {
    ++counts_.at(static_cast<std::size_t>(finding.verdict));
    if (finding.missing && (!is_for_tenant_ || check == "webhook")) is_complete_ = false;
    if (is_json_) {
      record(check, finding);
    } else {
      print(check, finding);
    }
  }

  Exit conclude() {
    const bool is_healthy = counts_.back() == 0;
    if (is_json_) {
      console_.json({{"healthy", is_healthy}, {"complete", is_complete_}, {"findings", recorded_}});
    } else {
      const auto [passed, skipped, warnings, failed] = counts_;
      console_.line();
      console_.line({{fmt::format("{} passed, {} failed, {} with a warning, {} skipped", passed,
                                  failed, warnings, skipped),
                      is_healthy ? Style::bold : Style::bad}});
      if (!is_complete_)
        console_.line({{"Incomplete", Style::bad},
                       ": you lack permission for some checks, so a problem may be missed."});
    }
    return is_healthy && is_complete_ ? Exit::success : Exit::failure;
  }

 private:
  void record(std::string_view check, const Finding& finding) {
    auto& one = recorded_.emplace_back();
    one["check"] = check;
    one["verdict"] = format_of(finding.verdict).name;
    one["message"] = finding.message;
    if (!finding.remedy.empty()) one["remedy"] = finding.remedy;
    if (finding.missing) one["missingRight"] = json_of(*finding.missing);
  }

  void print(std::string_view check, const Finding& finding) {
    const auto& [verdict, style] = format_of(finding.verdict);
    print_hanging(
        console_,
        {{fmt::format("{:9}", verdict), style}, {fmt::format("{:14}", check), Style::bold}},
        finding.message);
    if (finding.remedy.empty()) return;
    print_hanging(console_, {fmt::format("{:23}", "")},
                  {"Remedy: " + finding.remedy, Style::accent});
  }

  Console& console_;
  bool is_json_;
  /// A tenant asks whether Plumb works in their namespace, and may never see the installation.
  bool is_for_tenant_;
  bool is_complete_ = true;
  /// By verdict.
  std::array<int, verdict_formats.size()> counts_{};
  nlohmann::ordered_json recorded_ = nlohmann::ordered_json::array();
};

class DoctorTask final : public Task {
 public:
  explicit DoctorTask(flags::FlagSet& flags)
      : cluster_(flags, ClusterFlags::Namespaces::one,
                 "Check the webhook with a dry run in this namespace. If Plumb runs there, check "
                 "only that "
                 "installation") {
    add_output_flag(flags, format_);
    flags.add("service-account", account_, "Plumb's ServiceAccount. If empty, doctor looks it up");
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = cluster_.check(); !checked)
      return call.misused(checked.error().message);
    Hints hints{.account = Name{account_}};
    if (const auto read = read_command_line(call.arguments, hints); !read)
      return call.misused(read.error().message);
    auto connection = cluster_.connect(call.host.process, call.console);
    if (!connection) return fail(connection.error());
    hints.usual_namespace = connection->ns;
    if (call.flags.was_set("namespace")) hints.stated_namespace = connection->ns;
    const auto cluster = read_cluster_state(connection->api, call.console, hints);
    if (!cluster) return fail(cluster.error());

    FindingPrinter printer{call.console, format_ == "json", *cluster};
    for (const auto& check : checks) {
      call.console.progress(fmt::format("Checking: {}", check.name));
      for (const auto& finding : check.run(*cluster, connection->api))
        printer.add(check.name, finding);
    }
    return printer.conclude();
  }

 private:
  static Result<> read_command_line(std::span<const std::string> words, Hints& hints) {
    if (words.empty()) return {};
    hints.command = command_named(words.front());
    hints.flags = words.subspan(1);
    if (!hints.command)
      return fail("{:?} is not run, recommender, updater or admission-controller", words.front());
    const auto problem =
        component_of(*hints.command, hints.flags, Name{"kube-system"}).unread_flags;
    return problem.empty() ? Result<>{} : fail("the flags of plumb {}: {}", words.front(), problem);
  }

  ClusterFlags cluster_;
  std::string format_;
  std::string account_;
};

}  // namespace
}  // namespace doctor

Subcommand doctor_command() {
  return {.name = "doctor",
          .summary = "Check an installation, and say how to fix each problem",
          .description =
              "It finds Plumb by its Deployment, or else by its Leases. It changes nothing. If you "
              "lack the RBAC permission for a check, it skips the check and names the permission. "
              "The exit status is 1 if a check fails or is skipped for that reason.",
          .arguments = {"[-- COMMAND [FLAG...]]", 0, Subcommand::Arguments::unlimited},
          .examples = {{"Check whatever is installed", "doctor"},
                       {"Only the installation in one namespace", "doctor -n plumb -o json"},
                       {"An installation that has no Deployment",
                        "doctor -n vpa --service-account=vpa -- run --vpa-object-namespace=shop"}},
          .make = make_task<doctor::DoctorTask>};
}

}  // namespace plumb::cli
