#include "kube/client/list_watch.hpp"

#include <gmock/gmock.h>

namespace plumb::kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

class ListAndWatch : public testing::Test {
 protected:
  ListWatch following(Source source) {
    return {std::move(source), [this](const Batch& batch) {
              for (const auto& [object, deleted] : batch.changes) {
                seen += fmt::format("{}{}", deleted ? "-" : "+", metadata_of(object).key.name);
              }
              for (const auto& error : batch.unreadable) unreadable.push_back(error.message);
            }};
  }

  static std::string pod(std::string_view name, std::string_view version = "1") {
    return fmt::format(R"({{"metadata":{{"name":"{}","resourceVersion":"{}"}}}})", name, version);
  }

  static std::string page(std::string_view items, std::string_view next = "") {
    return fmt::format(R"({{"items":[{}],"metadata":{{"resourceVersion":"10","continue":"{}"}}}})",
                       items, next);
  }

  static std::string event(std::string_view type, std::string_view object) {
    return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object);
  }

  ListWatch::Progress answer(std::string_view body, const Response& response = {.status = 200},
                             Duration took = 1min) {
    const auto consumed = follower.next_request(300s).sink->consume(body);
    return follower.finish(consumed ? response : Response{.failure = Failure::broken}, took);
  }

  std::string next_path() { return follower.next_request(300s).path; }

  std::string seen;
  std::vector<std::string> unreadable;
  ListWatch follower = following({.kind = &kinds::pod});
};

TEST_F(ListAndWatch, PagesThroughAListAndThenWatchesFromItsVersion) {
  follower = following({&kinds::pod, Name{"shop"}, "a!=b"});
  const std::string base = "/api/v1/namespaces/shop/pods?fieldSelector=a%21%3Db";
  EXPECT_EQ(next_path(), base + "&limit=500&resourceVersion=0");
  EXPECT_FALSE(answer(page(pod("a"), "x+y")).listed);
  EXPECT_EQ(next_path(), base + "&limit=500&continue=x%2By");
  EXPECT_FALSE(answer(page("", "z")).listed);
  EXPECT_THAT(answer(page(pod("b", "99"))).listed.value(), SizeIs(2));
  EXPECT_EQ(seen, "+a+b");
  EXPECT_EQ(next_path(),
            base + "&watch=true&allowWatchBookmarks=true&resourceVersion=10&timeoutSeconds=300");
  EXPECT_GT(follower.next_request(300s).timeout, 300s);
}

TEST_F(ListAndWatch, ReadsAnObjectHoweverDeepItsUnusedFieldsAre) {
  std::string deep = "{}";
  for (int depth = 0; depth < 300; ++depth) deep = fmt::format(R"({{"f:\"[":{}}})", deep);
  const auto object = fmt::format(
      R"({{"metadata":{{"managedFields":[{{"fieldsV1":{}}}],"name":"a","resourceVersion":"11"}}}})",
      deep);
  EXPECT_THAT(answer(page(object)).listed.value(), SizeIs(1));
  EXPECT_FALSE(answer(event("MODIFIED", object) + event("ADDED", pod("b", "12"))).failure);
  EXPECT_EQ(seen, "+a+a+b");
  EXPECT_THAT(next_path(), HasSubstr("resourceVersion=12"));
}

TEST_F(ListAndWatch, AsksTheServersCacheOnlyOnce) {
  answer("", {.failure = Failure::unsent});
  EXPECT_THAT(next_path(), HasSubstr("resourceVersion=0"));
  answer("", {.failure = Failure::timed_out});
  EXPECT_EQ(next_path(), "/api/v1/pods?limit=500");
}

TEST_F(ListAndWatch, AsksAgainInJsonToLearnWhyItWasRefused) {
  EXPECT_EQ(follower.next_request(300s).accept, media::protobuf_or_json);
  EXPECT_FALSE(answer("", {.status = 403, .body = std::string("k8s\0", 4)}).failure);
  EXPECT_EQ(follower.next_request(300s).accept, media::json);
  EXPECT_TRUE(answer("", {.status = 403}).failure);
}

TEST_F(ListAndWatch, ReportsNoListUnlessItIsWhole) {
  for (const auto* body : {"", "{}", R"({"metadata":{"resourceVersion":"1"},"items":[{},)"}) {
    const auto progress = answer(body);
    EXPECT_TRUE(progress.failure && !progress.listed) << body;
  }
  EXPECT_THAT(answer(R"({"metadata":{"resourceVersion":"1"},"items":null})").listed.value(),
              testing::IsEmpty());
}

TEST_F(ListAndWatch, RepeatsAFailedPageButStartsOverWhenItHasExpired) {
  for (const auto* restart : {"/api/v1/pods?limit=500", "/api/v1/pods"}) {
    answer(page(pod("stale"), "next"));
    EXPECT_TRUE(answer("", {.status = 503}).failure);
    EXPECT_THAT(next_path(), HasSubstr("continue=next"));
    EXPECT_TRUE(answer("", {.status = 410}).failure);
    EXPECT_EQ(next_path(), restart);
  }
  EXPECT_THAT(answer(page(pod("a"))).listed.value(), ElementsAre(ObjectKey{{}, Name{"a"}}));
}

TEST_F(ListAndWatch, ResumesAfterTheLastWholeEventOrBookmark) {
  answer(page(""));
  EXPECT_FALSE(answer(event("ADDED", pod("a", "11")) + event("DELETED", pod("a", "12")) +
                      event("BOOKMARK", pod("", "20")) + R"({"type":"ADDED","obj)")
                   .failure);
  EXPECT_EQ(seen, "+a-a");
  EXPECT_THAT(next_path(), HasSubstr("resourceVersion=20&"));
  EXPECT_TRUE(answer(event("MODIFIED", pod("b", "21")), {.failure = Failure::broken}).failure);
  EXPECT_THAT(next_path(), HasSubstr("resourceVersion=21&"));
  EXPECT_TRUE(answer("", {.status = 200}, 10ms).failure) << "a watch that ends at once must wait";
}

TEST_F(ListAndWatch, ListsAgainOnlyWhenTheWatchCannotBeResumed) {
  const std::string too_large = R"({"details":{"causes":[{"reason":"ResourceVersionTooLarge"}]}})";
  const std::vector<std::tuple<std::string, Response, bool>> cases{
      {"", {.failure = Failure::unsent}, false},
      {"", {.status = 429}, false},
      {"", {.status = 504}, false},
      {event("ERROR", R"({"code":429})"), {.status = 200}, false},
      {"", {.status = 410}, true},
      {"", {.status = 504, .body = too_large}, true},
      {"", {.status = 504, .body = "Too large resource version"}, true},
      {event("ERROR", R"({"code":410})"), {.status = 200}, true},
      {event("ERROR", R"({"code":500})"), {.status = 200}, true},
      {event("RENAMED", pod("a")), {.status = 200}, true},
      {"{not json}", {.status = 200}, true}};
  for (const auto& [body, response, lists_again] : cases) {
    SCOPED_TRACE(fmt::format("{} {}{}", response.status, response.body, body));
    follower = following({.kind = &kinds::pod});
    answer(page(""));
    EXPECT_TRUE(answer(body, response).failure);
    EXPECT_EQ(!follower.is_watching(), lists_again);
  }
}

TEST_F(ListAndWatch, PassesOnTheWaitThatAnErrorEventAsksFor) {
  answer(page(""));
  const auto progress = answer(event("ERROR", R"({"code":429,"details":{"retryAfterSeconds":3}})"));
  EXPECT_EQ(progress.failure.value().retry_after, 3s);
}

TEST_F(ListAndWatch, DropsAnUnreadableObjectAndGoesOn) {
  const std::string bad = R"({"metadata":{"name":"bad","resourceVersion":"11"},"spec":7})";
  answer(page(bad + "," + pod("a")));
  EXPECT_FALSE(answer(event("MODIFIED", bad) + event("ADDED", pod("b", "12"))).failure);
  EXPECT_EQ(seen, "-bad+a-bad+b");
  EXPECT_THAT(unreadable, ElementsAre(HasSubstr("bad: spec"), HasSubstr("bad: spec")));
}

TEST_F(ListAndWatch, NeverListsASourceThatIsOnlyWatched) {
  follower = following({.kind = &kinds::pod, .watch_only = true});
  const auto first = next_path();
  EXPECT_THAT(first, HasSubstr("watch=true"));
  answer(event("ADDED", pod("a", "11")));
  EXPECT_EQ(next_path(), first);
  answer("", {.status = 410});
  EXPECT_EQ(next_path(), first);
}

}  // namespace
}  // namespace plumb::kube
