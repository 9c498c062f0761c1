#include "cli/doctor/doctor.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/kubectl_flags.hpp"
#include "cli/common/table.hpp"
#include "cli/doctor/checks.hpp"

namespace plumb::cli {
namespace doctor {
namespace {

struct VerdictLook {
  std::string_view name;
  Style style;
};

constexpr std::array<VerdictLook, 4> verdict_looks{{{"passed", Style::good},
                                                    {"skipped", Style::dim},
                                                    {"warning", Style::warning},
                                                    {"failed", Style::bad}}};

const VerdictLook& look_of(Verdict verdict) {
  return verdict_looks.at(static_cast<std::size_t>(verdict));
}

/// Prints each finding as it is made, or gathers them as JSON.
class Diagnosis {
 public:
  Diagnosis(Console& console, bool is_json, const Survey& survey)
      : console_(console),
        is_json_(is_json),
        is_of_a_namespace_(!survey.hints.stated_namespace.empty() && survey.components.empty()) {}

  void add(std::string_view check, const Finding& finding) {
    ++counts_.at(static_cast<std::size_t>(finding.verdict));
    if (finding.missing && (!is_of_a_namespace_ || check == "webhook")) is_complete_ = false;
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
                       ": you lack a right for some checks, so a fault may be missed."});
    }
    return is_healthy && is_complete_ ? Exit::success : Exit::failure;
  }

 private:
  void record(std::string_view check, const Finding& finding) {
    auto& one = recorded_.emplace_back();
    one["check"] = check;
    one["verdict"] = look_of(finding.verdict).name;
    one["message"] = finding.message;
    if (!finding.remedy.empty()) one["remedy"] = finding.remedy;
    if (finding.missing) one["missingRight"] = json_of(*finding.missing);
  }

  void print(std::string_view check, const Finding& finding) {
    const auto& [verdict, style] = look_of(finding.verdict);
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
  bool is_of_a_namespace_;
  bool is_complete_ = true;
  /// By verdict.
  std::array<int, verdict_looks.size()> counts_{};
  nlohmann::ordered_json recorded_ = nlohmann::ordered_json::array();
};

class DoctorTask final : public Task {
 public:
  explicit DoctorTask(flags::FlagSet& flags)
      : cluster_(
            flags, ClusterFlags::Namespaces::one,
            "Check only the installation there, if there is one, and probe the webhook there") {
    add_output_flag(flags, format_);
    flags.add("service-account", account_, "Plumb's ServiceAccount. If empty, it is found");
  }

  Result<Exit> run(const Invocation& call) override {
    if (const auto checked = cluster_.check(); !checked)
      return call.misused(checked.error().message);
    Hints hints{.account = Name{account_}};
    if (const auto read = read_command_line(call.arguments, hints); !read)
      return call.misused(read.error().message);
    auto cluster = cluster_.connect(call.host.process, call.console);
    if (!cluster) return fail(cluster.error());
    hints.usual_namespace = cluster->ns;
    if (call.flags.was_set("namespace")) hints.stated_namespace = cluster->ns;
    const auto survey = take_survey(cluster->api, call.console, hints);
    if (!survey) return fail(survey.error());

    Diagnosis diagnosis{call.console, format_ == "json", *survey};
    for (const auto& check : checks) {
      call.console.progress(fmt::format("Checking: {}", check.name));
      for (const auto& finding : check.run(*survey, cluster->api))
        diagnosis.add(check.name, finding);
    }
    return diagnosis.conclude();
  }

 private:
  static Result<> read_command_line(std::span<const std::string> words, Hints& hints) {
    if (words.empty()) return {};
    hints.command = command_named(words.front());
    hints.flags = words.subspan(1);
    if (!hints.command)
      return fail("{:?} is not run, recommender, updater or admission-controller", words.front());
    const auto trouble =
        component_of(*hints.command, hints.flags, Name{"kube-system"}).unread_flags;
    return trouble.empty() ? Result<>{} : fail("the flags of plumb {}: {}", words.front(), trouble);
  }

  ClusterFlags cluster_;
  std::string format_;
  std::string account_;
};

}  // namespace
}  // namespace doctor

Subcommand doctor_command() {
  return {.name = "doctor",
          .summary = "Check an installation, and say how to mend what is wrong",
          .description =
              "It finds Plumb by its Deployment, or else by its Leases, and changes nothing. A "
              "check that you lack a right for is skipped, and the right is named. The exit status "
              "is 1 if any check fails, or is skipped for want of a right.",
          .arguments = {"[-- COMMAND [FLAG...]]", 0, Subcommand::Arguments::unlimited},
          .examples = {{"Check whatever is installed", "doctor"},
                       {"Only the installation in one namespace", "doctor -n plumb -o json"},
                       {"One that has no Deployment",
                        "doctor -n vpa --service-account=vpa -- run --vpa-object-namespace=shop"}},
          .make = make_task<doctor::DoctorTask>};
}

}  // namespace plumb::cli
