#include <array>

#include "kube/api/dry_run_vpa.hpp"
#include "kube/api/encode.hpp"
#include "kube/api/review.hpp"
#include "kube/base/base64.hpp"

namespace plumb::kube {
namespace {

struct FieldErrorWords {
  std::string_view reason;
  std::string_view prefix;
};

const FieldErrorWords& words_for(FieldError::Type type) {
  static constexpr std::array<FieldErrorWords, 6> words{
      {{"FieldValueRequired", "Required value"},
       {"FieldValueInvalid", "Invalid value"},
       {"FieldValueNotSupported", "Unsupported value"},
       {"FieldValueForbidden", "Forbidden"},
       {"FieldValueTooMany", "Too many"},
       {"InternalError", "Internal error"}}};
  return words.at(static_cast<std::size_t>(type));
}

std::string cause_message(const FieldError& error) {
  std::string text{words_for(error.type).prefix};
  if (!error.value.empty()) text += ": " + error.value;
  if (!error.detail.empty()) text += ": " + error.detail;
  return text;
}

nlohmann::json denial_status(const Name& name, const Denial& denial) {
  auto causes = nlohmann::json::array();
  for (const auto& error : denial.errors) {
    causes.push_back({{"reason", words_for(error.type).reason},
                      {"message", cause_message(error)},
                      {"field", error.field}});
  }
  const auto& kind = kinds::vpa;
  return {
      {"status", "Failure"},
      {"code", 422},
      {"reason", "Invalid"},
      {"message", fmt::format("{}.{} {:?} is invalid: {}", kind.name, kind.group, name.view(),
                              describe(denial))},
      {"details",
       {{"group", kind.group}, {"kind", kind.name}, {"name", name.view()}, {"causes", causes}}}};
}

std::string encode_mode_patch(const VpaDraft& draft, const ModePatch& patch) {
  const auto mode = patch.mode;
  nlohmann::json operation{{"op", "add"}};
  if (draft.has_update_policy) {
    operation["path"] = "/spec/updatePolicy/updateMode";
    operation["value"] = name_of(mode);
  } else {
    operation["path"] = "/spec/updatePolicy";
    operation["value"] = {{"updateMode", name_of(mode)}};
  }
  auto operations = nlohmann::json::array({operation});
  if (!patch.answered_by.empty()) {
    const auto path =
        nlohmann::json::json_pointer{"/metadata/annotations"} / std::string{answered_by_annotation};
    operations.push_back({{"op", "add"}, {"path", path.to_string()}, {"value", patch.answered_by}});
  }
  return to_text(operations);
}

std::optional<std::string> verdict_patch(const Review& review, const Verdict& verdict) {
  if (const auto* patch = std::get_if<PodPatch>(&verdict.action)) {
    return encode_admission_patch(std::get<Pod>(review.subject), *patch);
  }
  if (const auto* patch = std::get_if<ModePatch>(&verdict.action)) {
    return encode_mode_patch(std::get<VpaChange>(review.subject).draft, *patch);
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Verdict::Outcome outcome) {
  constexpr std::array<std::string_view, 3> names{"skipped", "applied", "error"};
  return names.at(static_cast<std::size_t>(outcome));
}

std::string describe(const Denial& denial) {
  std::string text;
  for (const auto& error : denial.errors) {
    text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", error.field, cause_message(error));
  }
  return denial.errors.size() > 1 ? '[' + text + ']' : text;
}

std::string encode_response(const Review& review, const Verdict& verdict) {
  const auto* denial = std::get_if<Denial>(&verdict.action);
  auto text = fmt::format(R"({{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1",)"
                          R"("response":{{"uid":{},"allowed":{})",
                          to_text(review.uid), denial == nullptr);
  if (const auto patch = verdict_patch(review, verdict)) {
    text += R"(,"patchType":"JSONPatch","patch":")" + encode_base64(*patch) + '"';
  }
  if (denial) text += R"(,"status":)" + to_text(denial_status(review.key.name, *denial));
  if (!verdict.warnings.empty()) text += R"(,"warnings":)" + to_text(verdict.warnings);
  text += "}}";
  return text;
}

}  // namespace plumb::kube
