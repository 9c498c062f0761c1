#pragma once

#include <array>

#include "cli/doctor/survey.hpp"

namespace plumb::cli::doctor {

/// From best to worst.
enum class Verdict : std::uint8_t { passed, skipped, warning, failed };

struct Finding {
  Verdict verdict = Verdict::passed;
  std::string message;
  /// Every warning and every failure has one.
  std::string remedy;
  /// What the caller would need for a check that was skipped.
  std::optional<Right> missing;
};

using Findings = std::vector<Finding>;

/// For a check whose own request failed: skipped for want of a right, and else a failure.
Finding unchecked(std::string_view what, const ApiError& error);

/// For a check that needs to know the installation.
Finding no_installation();

Findings check_installation(const Survey& survey, Api& api);
Findings check_version(const Survey& survey, Api& api);
Findings check_definitions(const Survey& survey, Api& api);
Findings check_metrics(const Survey& survey, Api& api);
Findings check_permissions(const Survey& survey, Api& api);
Findings check_leases(const Survey& survey, Api& api);
Findings check_certificates(const Survey& survey, Api& api);
Findings check_webhook(const Survey& survey, Api& api);
Findings check_rivals(const Survey& survey, Api& api);

/// Judges the longest-lived of the certificates in `pem`. `what` begins the message.
Finding judge_certificates(std::string_view what, std::string_view pem, Time now,
                           std::string_view remedy);

struct Check {
  std::string_view name;
  Findings (*run)(const Survey&, Api&);
};

/// Causes come before their effects.
inline constexpr std::array<Check, 9> checks{{{"installation", check_installation},
                                              {"version", check_version},
                                              {"crds", check_definitions},
                                              {"metrics", check_metrics},
                                              {"permissions", check_permissions},
                                              {"leases", check_leases},
                                              {"certificates", check_certificates},
                                              {"webhook", check_webhook},
                                              {"rivals", check_rivals}}};

}  // namespace plumb::cli::doctor
