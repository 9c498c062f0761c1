#include "sizing/settings/annotations.hpp"

#include <gmock/gmock.h>

#include "kube/base/json.hpp"
#include "sizing/admission/admission.hpp"
#include "sizing/status/status.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class VpaAnnotations : public testing::Test {
 protected:
  /// Sends a VPA with these annotations through the webhook and the recommender.
  void apply(const nlohmann::json& annotations) {
    const nlohmann::json object{{"kind", "VerticalPodAutoscaler"},
                                {"metadata", {{"annotations", annotations}}}};
    const auto review = objects::must(kube::decode_review(objects::review_of(object).dump()));
    verdict = admit_vpa(std::get<kube::VpaChange>(review.subject), flags);
    view =
        objects::resolved_view(objects::must(kube::decode(object.dump(), kube::decode_vpa)), flags);
    status = with_part({}, recommender_part(view, {}, {}), {});
  }

  void annotate(const std::string& key, const std::string& value) { apply({{key, value}}); }

  bool is_refused() const { return std::holds_alternative<kube::Denial>(verdict.action); }

  /// `REASON: MESSAGE`, or empty.
  std::string said(std::string_view type = "InvalidAnnotation") const {
    const auto found = std::ranges::find(status.conditions, Name{type}, &kube::Condition::type);
    return found == status.conditions.end() ? ""
                                            : fmt::format("{}: {}", found->reason, found->message);
  }

  VpaFlags flags;
  kube::Verdict verdict;
  VpaView view;
  kube::VpaStatus status;
};

TEST_F(VpaAnnotations, GoodValuesAreReadWithoutAWarning) {
  flags = {.allows_whole_cpus = true, .allows_fault_injection = true};
  apply({{"plumb.vpa/paused", "true"},
         {"plumb.vpa/estimator", "adaptive"},
         {"plumb.vpa/proportional", "app: {cpu: {base: 1}}"},
         {"plumb.vpa/inject-fault", "updater"},
         {"vpa-post-processor.kubernetes.io/app_integerCPU", "true"},
         {"vpa-post-processor.kubernetes.io/logs_integerCPU", "false"}});
  EXPECT_THAT(verdict.warnings, IsEmpty());
  EXPECT_EQ(said(), "");
  const auto& settings = *view.settings;
  EXPECT_TRUE(settings.pause);
  EXPECT_EQ(settings.recommender.estimator, Estimator::adaptive);
  EXPECT_EQ(settings.recommender.proportional_rules.value().size(), 1);
  EXPECT_EQ(settings.injected_fault, Author::updater);
  EXPECT_THAT(settings.recommender.whole_cpu_containers, ElementsAre(Name{"app"}));
}

TEST_F(VpaAnnotations, AMisspeltKeyHasNoEffectAndGetsTheNearestName) {
  for (const std::string key :
       {"plumb.vpa/pause", "plumb.vpa/Paused", "plumb.vpa/puased", "Plumb.VPA/paused",
        "plumb.io/paused", "plumb/paused", "plmub.vpa/paused", "plumb-vpa/pause",
        "plumb.vpa.io/paused", "vpa.plumb/paused", "plumb.vpa.paused"}) {
    annotate(key, "true");
    const auto text = fmt::format(
        "metadata.annotations[{}]: unknown annotation, which has no effect; did you mean "
        "\"plumb.vpa/paused\"?",
        key);
    EXPECT_THAT(verdict.warnings, ElementsAre(text));
    EXPECT_EQ(said(), "UnknownAnnotation: " + text);
    EXPECT_FALSE(is_refused() || view.settings->pause) << key;
  }
}

TEST_F(VpaAnnotations, AKeyThatIsLikeNoOtherGetsTheReference) {
  annotate("plumb.vpa/colour", "blue");
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr("see annotations-conditions-events.md")));
}

TEST_F(VpaAnnotations, OfOtherProgramsAreIgnored) {
  for (const auto* key :
       {"paused", "acme.vpa/paused", "platform.example.com/paused", "plumbing.example.com/paused",
        "plumb.io/owner", "vpa-post-processor.kubernetes.io/paused",
        "vpa-post-processor.kubernetes.io/", "kubectl.kubernetes.io/last-applied-configuration"}) {
    annotate(key, "true");
    EXPECT_THAT(verdict.warnings, IsEmpty()) << key;
    EXPECT_EQ(*view.settings, VpaSettings{}) << key;
  }
}

TEST_F(VpaAnnotations, ABadValueIsAcceptedWithAWarningThatSaysWhatHappens) {
  const std::vector<std::array<std::string, 3>> cases{
      {"plumb.vpa/inject-fault", "updater", "unless the updater runs with --allow-fault-injection"},
      {"plumb.vpa/inject-fault", "webhook", R"("webhook" is not "recommender" or "updater")"},
      {"vpa-post-processor.kubernetes.io/app_integerCPU", "True", "so CPU is not rounded"},
      {"plumb.vpa/paused", "FALSE", "so updates are paused"},
      {"plumb.vpa/paused", "maybe", R"("maybe" is not "true" or "false", so updates are paused)"}};
  for (const auto& [key, value, words] : cases) {
    annotate(key, value);
    ASSERT_THAT(verdict.warnings, ElementsAre(HasSubstr(words)));
    EXPECT_EQ(said(), "InvalidValue: " + verdict.warnings[0]);
    EXPECT_FALSE(is_refused() || view.settings->injected_fault);
    EXPECT_EQ(view.settings->pause.has_value(), key == "plumb.vpa/paused");
  }
}

TEST_F(VpaAnnotations, AnUnknownEstimatorGetsAWarningAndKeepsItsOwnCondition) {
  annotate("plumb.vpa/estimator", "psychic");
  EXPECT_THAT(verdict.warnings, ElementsAre(HasSubstr(R"("psychic" is not an estimator)")));
  EXPECT_FALSE(is_refused());
  EXPECT_THAT(said("UnknownEstimator"), testing::StartsWith(R"(UsingHistogram: "psychic")"));
  EXPECT_EQ(said(), "");
}

TEST_F(VpaAnnotations, TextFromUsersIsEscapedAndCut) {
  apply({{"plumb.vpa/" + std::string(5000, 'x'), ""},
         {"plumb.vpa/{}\n\x1b[31m", ""},
         {"plumb.vpa/paused", "{}\n" + std::string(76, 'x') + "é" + std::string(5000, 'x')}});
  ASSERT_EQ(verdict.warnings.size(), 3);
  for (const auto& warning : verdict.warnings) {
    EXPECT_LT(warning.size(), 256) << "the API server may cut a longer one";
    EXPECT_TRUE(std::ranges::all_of(warning, [](char c) { return c >= ' ' && c <= '~'; }))
        << warning;
  }
  EXPECT_THAT(said(), HasSubstr(R"("plumb.vpa/{}\n\x1b[31m")"));
}

TEST_F(VpaAnnotations, ManyBadKeysGiveShortMessagesAndHideNothingElse) {
  nlohmann::json many{{"plumb.vpa/paused", "true"}, {"plumb.vpa/estimator", "psychic"}};
  for (int index = 0; index < 1000; ++index) many[fmt::format("plumb.vpa/a{}", index)] = "";
  apply(many);
  EXPECT_EQ(verdict.warnings.size(), 16);
  EXPECT_LT(said().size(), 600);
  EXPECT_THAT(said(), testing::EndsWith("more annotations are invalid"));
  EXPECT_NE(said("UnknownEstimator"), "");
  EXPECT_TRUE(view.settings->pause);
  EXPECT_FALSE(is_refused());
  many["plumb.vpa/proportional"] = "nonsense";
  apply(many);
  EXPECT_TRUE(is_refused());
}

TEST_F(VpaAnnotations, ARepeatedKeyIsReadOnce) {
  const kube::StringMap twice{{"plumb.vpa/proportional", "a"}, {"plumb.vpa/proportional", "b"}};
  EXPECT_EQ(read_annotations(twice, flags).problems.size(), 1);
}

TEST_F(VpaAnnotations, TheConditionGoesOnceTheAnnotationIsFixed) {
  annotate("plumb.vpa/pause", "true");
  const auto before = status;
  annotate("plumb.vpa/paused", "true");
  status = with_part(before, recommender_part(view, {}, {}), {});
  EXPECT_EQ(said(), "");
}

}  // namespace
}  // namespace plumb::sizing
