#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// Reviews that are sent straight to the webhook, as anyone can do.
class DirectReviews : public Cluster {
 protected:
  DirectReviews() { run_for(3min); }

  std::string uid_of(const kube::Kind& kind, const std::string& name) const {
    return store.find(address_of(kind, name))->document["metadata"]["uid"];
  }

  std::string reply_for(const kube::Kind& kind, const std::string& name, const std::string& uid,
                        std::string_view ns = "shop") {
    std::string reply;
    replica.review(
        fmt::format(
            R"({{"request":{{"uid":"1","requestKind":{{}},"operation":"CREATE","namespace":"{}",)"
            R"("resource":{{"version":"v1","resource":"pods"}},"object":{{"metadata":{{)"
            R"("ownerReferences":[{{"apiVersion":"{}","kind":"{}","name":"{}","uid":"{}",)"
            R"("controller":true}}]}},"spec":{{"containers":[{{"name":"app"}}]}}}}}}}})",
            ns, kind.api_version(), kind.name, name, uid),
        [&](const std::string& answer) { reply = answer; });
    EXPECT_TRUE(run_until([&] { return !reply.empty(); }, 3s));
    return reply;
  }

  bool sizes_pod_of(const kube::Kind& kind, const std::string& name) {
    return reply_for(kind, name, uid_of(kind, name)).find("patch") != std::string::npos;
  }

  std::size_t reads_of(const kube::Kind& kind) const {
    return calls([&](const Audited& call) {
             return call.concerns(kind) && !call.address.name.empty();
           })
        .size();
  }

  void put_child(const kube::Kind& kind, const std::string& name) {
    store.put(address_of(kind, name), Document::parse(R"({"metadata":{"ownerReferences":[
        {"apiVersion":"apps/v1","kind":"Deployment","name":"web","controller":true}]}})"));
  }

  Workload& web = running({.mode = "Initial"});
  Process& replica = start_warm();
};

TEST_F(DirectReviews, WithoutTheOwnersUidGetTheReplyForAnEmptyNamespace) {
  const auto nothing = reply_for(kinds::deployment, "web", "made-up", "empty");
  put_child(kinds::replica_set, "cached");
  run_for(1s);
  replica.jam("cluster_index");
  put_child(kinds::job, "new");
  EXPECT_EQ(reply_for(kinds::deployment, "web", "made-up"), nothing);
  EXPECT_EQ(reply_for(kinds::deployment, "web", ""), nothing);
  EXPECT_EQ(reply_for(kinds::replica_set, "cached", "made-up"), nothing);
  EXPECT_EQ(reply_for(kinds::job, "new", "made-up"), nothing);
  EXPECT_EQ(reply_for(kinds::deployment, "web", uid_of(kinds::replica_set, "cached")), nothing);
  EXPECT_TRUE(sizes_pod_of(kinds::deployment, "web"));
  EXPECT_TRUE(sizes_pod_of(kinds::replica_set, "cached"));
  EXPECT_TRUE(sizes_pod_of(kinds::job, "new"));
}

TEST_F(DirectReviews, TellNothingOfAVpaWhoseTargetIsGone) {
  workloads.tear_down(web);
  run_for(1s);
  EXPECT_EQ(reply_for(kinds::deployment, "web", "made-up"),
            reply_for(kinds::deployment, "web", "made-up", "empty"));
}

TEST_F(DirectReviews, WaitForTheApiServerWhetherOrNotThereIsAVpa) {
  reply_for(kinds::deployment, "web", "made-up");
  reply_for(kinds::deployment, "web", "made-up", "empty");
  EXPECT_EQ(reads_of(kinds::deployment), 2);
}

TEST_F(DirectReviews, SizeThePodOfARecreatedOwnerAtOnceAndThenFromTheCache) {
  replica.jam("cluster_index");
  const auto address = address_of(kinds::deployment, "web");
  const Document same_spec{{"spec", store.find(address)->document["spec"]}};
  store.erase(address);
  store.put(address, same_spec);
  EXPECT_TRUE(sizes_pod_of(kinds::deployment, "web"));
  // The cache then learns of it from a list, which shows no deletion.
  replica.jam("");
  run_for(1s);
  const auto collection = address_of(kinds::deployment);
  auto restored = *store.list(collection).front();
  restored.document["metadata"]["uid"] = "restored";
  restored.text = restored.document.dump();
  store.restore(collection, {std::make_shared<const Stored>(restored)});
  server.collections.break_watches();
  run_for(20s);
  forget_calls();
  EXPECT_TRUE(sizes_pod_of(kinds::deployment, "web"));
  EXPECT_EQ(reads_of(kinds::deployment), 0);
}

TEST_F(DirectReviews, ThatAreMadeUpLeaveTheRateLimitToRealWork) {
  const auto began = time.now();
  for (int review = 0; review < 500; ++review)
    reply_for(kinds::replica_set, fmt::format("absent-{}", review), "made-up");
  EXPECT_LE(reads_of(kinds::replica_set), 33 + 5 * to_seconds(time.now() - began));
  EXPECT_TRUE(sizes_pod_of(kinds::deployment, "web"));
}

}  // namespace
}  // namespace plumb::model
