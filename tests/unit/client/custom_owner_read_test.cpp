#include "kube/client/custom_owner_read.hpp"

#include <gmock/gmock.h>

namespace plumb::kube {
namespace {

class CustomOwnerReads : public testing::Test {
 protected:
  static constexpr auto object = "/apis/a.io/v1/namespaces/shop/shards/one";
  static constexpr auto scale = "/apis/a.io/v1/namespaces/shop/shards/one/scale";

  void serve_kind(bool has_scale) {
    replies["/apis/a.io"] = {.status = 200, .body = R"({"versions":[{"version":"v1"}]})"};
    replies["/apis/a.io/v1"] = {.status = 200,
                                .body = fmt::format(R"({{"resources":[{{"name":"shards/{}"}},)"
                                                    R"({{"name":"shards","kind":"Shard"}}]}})",
                                                    has_scale ? "scale" : "status")};
  }

  const CustomOwner& read(bool with_controller) {
    asked.clear();
    CustomOwnerRead reading{
        Name{"shop"}, {Name{"a.io"}, Name{"Shard"}, Name{"one"}}, with_controller, known, served};
    while (const auto request = reading.next_request()) {
      asked.push_back(request->path);
      reading.finish(replies.try_emplace(request->path, Response{.status = 404}).first->second);
    }
    return known = reading.owner();
  }

  const Response forbidden{.status = 403, .body = R"(User "plumb" cannot get resource)"};
  const Response owned{.status = 200, .body = R"({"metadata":{"ownerReferences":[
      {"apiVersion":"a.io/v1","kind":"Cluster","name":"db","controller":true}]}})"};
  std::map<std::string, Response> replies;
  std::vector<std::string> asked;
  CustomOwnerRead::ServedKinds served;
  CustomOwner known;
};

TEST_F(CustomOwnerReads, KeepWhatWasKnownWhileItCannotBeRead) {
  serve_kind(true);
  replies[scale] = {.status = 200, .body = R"({"spec":{"replicas":3}})"};
  replies[object] = owned;
  const auto before = read(true);
  EXPECT_EQ(before.scale.value().replicas, 3);
  EXPECT_EQ(before.controller.value().name, "db");
  for (const auto& failure : {forbidden, Response{.status = 500}, Response{.status = 404}}) {
    replies[scale] = replies[object] = failure;
    EXPECT_EQ(read(true), before) << failure.status;
  }
}

TEST_F(CustomOwnerReads, AskForNoMoreThanIsNeeded) {
  serve_kind(true);
  replies[scale] = {.status = 200, .body = "{}"};
  read(false);
  read(false);
  EXPECT_THAT(asked, testing::ElementsAre(scale));
}

TEST_F(CustomOwnerReads, TellAKindWithoutAScaleFromAnObjectThatIsMissing) {
  EXPECT_THAT(read(false).without_scale.str(), testing::EndsWith("a.io is not served"));
  serve_kind(false);
  replies[object] = forbidden;
  EXPECT_EQ(read(false).without_scale, "it has no scale subresource");
  EXPECT_EQ(known.unread_because, "RBAC does not allow get on shards.a.io");
  EXPECT_FALSE(known.is_missing);
  replies[object] = owned;
  EXPECT_TRUE(read(false).is_read);
  replies[object] = {.status = 404, .body = R"({"details":{"name":"one"}})"};
  EXPECT_EQ(read(false), CustomOwner{.is_missing = true});
}

}  // namespace
}  // namespace plumb::kube
