#include "kube/base/base64.hpp"
#include "tests/unit/client/transport_fixture.hpp"

namespace plumb::loopback {
namespace {

using kube::Failure;
using kube::Lane;
using kube::Method;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using Requests = TransportFixture;

std::string reply(std::string_view status, std::string_view headers, std::string_view body) {
  return fmt::format("HTTP/1.1 {}\r\n{}Content-Length: {}\r\n\r\n{}", status, headers, body.size(),
                     body);
}

std::function<void(Wire&)> always(const std::string& text) {
  return [text](Wire& wire) {
    while (!wire.read_head().empty()) wire.send(text);
  };
}

std::function<void(Wire&)> answer_unless_told_to_hang(std::atomic<int>& received) {
  return [&received](Wire& wire) {
    for (auto head = wire.read_head(); !head.empty(); head = wire.read_head()) {
      ++received;
      if (!head.starts_with("GET /hang")) wire.send(reply("200 OK", "", ""));
    }
  };
}

void mirror_heads(Wire& wire) {
  for (auto head = wire.read_head(); !head.empty(); head = wire.read_head()) {
    wire.send(reply("200 OK", "", head));
  }
}

struct Collector final : kube::BodySink {
  Result<> consume(std::string_view chunk) override {
    if (text.size() + chunk.size() > capacity) return fail("the sink is full");
    text += chunk;
    size = text.size();
    return {};
  }

  std::size_t capacity = std::string::npos;
  std::string text;
  std::atomic<std::size_t> size = 0;
};

TEST_F(Requests, CarryTheirMethodPathAndBodyBehindTheServersPrefix) {
  endpoint.server += "/k8s/c-1/";
  EXPECT_EQ(get("/api/../v1?watch=true").body, "GET /k8s/c-1/api/../v1?watch=true [] ");
  EXPECT_EQ(send({Method::remove, "/a"}).get().body, "DELETE /k8s/c-1/a [] ");
  EXPECT_EQ(send({Method::post, "/a"}).get().body, "POST /k8s/c-1/a [application/json] ");
  const std::string large(2'000'000, 'x');
  EXPECT_TRUE(send({Method::patch, "/a", large, kube::media::merge_patch}).get().body ==
              "PATCH /k8s/c-1/a [application/merge-patch+json] " + large);
}

TEST_F(Requests, SentTogetherEachGetTheirOwnAnswer) {
  std::vector<std::future<kube::Response>> answers(40);
  for (std::size_t i = 0; i < answers.size(); ++i)
    answers[i] = send({.path = fmt::format("/{}", i)});
  for (std::size_t i = 0; i < answers.size(); ++i) {
    EXPECT_EQ(answers[i].get().body, fmt::format("GET /{} [] ", i));
  }
}

TEST_F(Requests, WithAMalformedPathAreNotSent) {
  for (const auto* path : {"", "@localhost/", "/a\r\nX: y", "/a b"}) {
    EXPECT_EQ(get(path).failure, Failure::unsent) << path;
  }
  EXPECT_EQ(received, 0);
}

TEST_F(Requests, NameTheProgramAndWhomTheyImpersonate) {
  const ScriptedServer mirror{mirror_heads};
  endpoint.server = mirror.url();
  endpoint.impersonation = {"ann", "7", {"dev", "ops"}, {{"acme.io/team", {"a"}}}};
  EXPECT_THAT(
      send({.path = "/", .accept = "text/x"}).get().body,
      AllOf(HasSubstr("User-Agent: plumb/"), HasSubstr("Accept: text/x\r\n"),
            HasSubstr("Accept-Encoding: gzip\r\n"), HasSubstr("Impersonate-User: ann\r\n"),
            HasSubstr("Impersonate-Uid: 7\r\n"),
            HasSubstr("Impersonate-Group: dev\r\nImpersonate-Group: ops\r\n"),
            HasSubstr("Impersonate-Extra-acme.io%2Fteam: a\r\n"), Not(HasSubstr("Authorization"))));
}

TEST_F(Requests, CarryCredentialsOverPlainHttpAndMayDeclineCompression) {
  const ScriptedServer mirror{mirror_heads};
  endpoint = {.server = mirror.url(), .login = {.token = "t0ken"}, .compression = false};
  EXPECT_THAT(get().body,
              AllOf(HasSubstr("Authorization: Bearer t0ken\r\n"), Not(HasSubstr("gzip"))));
}

TEST_F(Requests, InflateACompressedReply) {
  const auto hello = must(kube::decode_base64("H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA=="));
  const ScriptedServer zipper{always(reply("200 OK", "Content-Encoding: gzip\r\n", hello))};
  endpoint.server = zipper.url();
  EXPECT_EQ(get().body, "hello");
}

TEST_F(Requests, ReadRetryAfterOnlyAsSeconds) {
  const std::map<std::string, std::optional<Duration>> cases{
      {"3", 3s}, {"0", 0s}, {"-1", {}}, {"Fri, 31 Dec 2100 23:59:59 GMT", {}}};
  for (const auto& [text, expected] : cases) {
    const ScriptedServer busy{always(reply("429 Busy", "Retry-After: " + text + "\r\n", ""))};
    endpoint.server = busy.url();
    transport.reset();
    EXPECT_EQ(get().retry_after, expected) << text;
  }
}

TEST_F(Requests, DoNotFollowRedirections) {
  const ScriptedServer mover{always(reply("302 Found", "Location: /elsewhere\r\n", ""))};
  endpoint.server = mover.url();
  EXPECT_EQ(get().status, 302);
}

TEST_F(Requests, StreamASuccessIntoTheSinkButKeepARefusal) {
  const auto sink = std::make_shared<Collector>();
  EXPECT_EQ(send({.path = "/a", .sink = sink}).get().body, "");
  EXPECT_EQ(sink->text, "GET /a [] ");

  const ScriptedServer refuser{always(reply("410 Gone", "", "too old"))};
  endpoint.server = refuser.url();
  transport.reset();
  EXPECT_EQ(send({.path = "/a", .sink = sink}).get().body, "too old");
  EXPECT_EQ(sink->text, "GET /a [] ");
}

TEST_F(Requests, EndWithTheErrorOfTheirSink) {
  const auto sink = std::make_shared<Collector>();
  sink->capacity = 1;
  const auto response = send({.path = "/a", .sink = sink}).get();
  EXPECT_EQ(response.failure, Failure::broken);
  EXPECT_EQ(response.body, "the sink is full");
}

TEST_F(Requests, RefuseAHugeReplyUnlessItIsStreamed) {
  const ScriptedServer talker{
      always(reply("200 OK", "", std::string(kube::largest_response + 1, 'x')))};
  endpoint.server = talker.url();
  EXPECT_EQ(get().body.substr(0, 80), "the reply is larger than 16 MiB");
  const auto sink = std::make_shared<Collector>();
  EXPECT_TRUE(send({.path = "/", .sink = sink}).get().ok());
  EXPECT_EQ(sink->size, kube::largest_response + 1);
}

TEST_F(Requests, AreUnsentIfNothingListensAndBrokenIfCutShort) {
  server.reset();
  EXPECT_EQ(get().failure, Failure::unsent);

  const ScriptedServer cutter{[](Wire& wire) {
    wire.read_head();
    wire.send("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf");
  }};
  endpoint.server = cutter.url();
  transport.reset();
  const auto response = get();
  EXPECT_EQ(response.failure, Failure::broken);
  EXPECT_EQ(response.status, 0);
}

TEST_F(Requests, ThatWriteAreNotRepeatedWhenTheConnectionCloses) {
  std::atomic<int> writes = 0;
  const ScriptedServer dropper{[&](Wire& wire) {
    auto head = wire.read_head();
    for (; head.starts_with("GET"); head = wire.read_head()) wire.send(reply("200 OK", "", ""));
    if (head.starts_with("POST")) ++writes;
  }};
  endpoint.server = dropper.url();
  ASSERT_TRUE(get().ok());
  EXPECT_EQ(send({Method::post, "/eviction"}).get().failure, Failure::broken);
  EXPECT_EQ(writes, 1);
}

TEST_F(Requests, ReuseAConnectionButLeasesHaveTheirOwn) {
  const ScriptedServer mirror{mirror_heads};
  endpoint.server = mirror.url();
  for (const auto lane : {Lane::normal, Lane::urgent, Lane::background}) {
    ASSERT_TRUE(send({.path = "/", .lane = lane}).get().ok());
  }
  EXPECT_EQ(mirror.connections(), 1);
  for (int i = 0; i < 2; ++i) ASSERT_TRUE(send({.path = "/", .lane = Lane::lease}).get().ok());
  EXPECT_EQ(mirror.connections(), 2);
}

TEST_F(Requests, InASecondBurstReuseTheConnectionsOfTheFirst) {
  constexpr int burst = 10;
  const ScriptedServer all_at_once{[this](Wire& wire) {
    for (auto head = wire.read_head(); !head.empty(); head = wire.read_head()) {
      if (head.starts_with("GET /burst")) {
        const int end_of_burst = (received++ / burst + 1) * burst;
        wait_until([&] { return received >= end_of_burst; });
      }
      wire.send(reply("200 OK", "", ""));
    }
  }};
  endpoint.server = all_at_once.url();
  // Until the first reply, libcurl waits to learn whether the server speaks HTTP/2.
  ASSERT_TRUE(get().ok());
  for (int round = 0; round < 2; ++round) {
    std::vector<std::future<kube::Response>> replies(burst);
    for (auto& one : replies) one = send({.path = "/burst"});
    for (auto& one : replies) ASSERT_TRUE(one.get().ok());
  }
  EXPECT_EQ(all_at_once.connections(), burst);
}

TEST_F(Requests, TimeOutAndLeaveTheOldConnectionsBehind) {
  const ScriptedServer selective{answer_unless_told_to_hang(received)};
  endpoint.server = selective.url();
  auto hanging = send({.path = "/hang", .timeout = 5s});
  wait_until([&] { return received == 1; });
  ASSERT_TRUE(get().ok());
  advance(5s);
  const auto response = hanging.get();
  EXPECT_EQ(response.failure, Failure::timed_out);
  EXPECT_EQ(response.body, "no complete reply within 5s");
  ASSERT_TRUE(get().ok());
  EXPECT_EQ(selective.connections(), 3);
}

TEST_F(Requests, ThatTimeOutEndTheWatchesThatStaySilent) {
  // A TLS server is not silent: its session tickets may be read after the timeout.
  const ScriptedServer selective{answer_unless_told_to_hang(received)};
  endpoint.server = selective.url();
  auto watch = send({.path = "/hang", .lane = Lane::watch, .timeout = 10min});
  auto unrelated = send({.path = "/hang", .timeout = 10min});
  auto renewal = send({.path = "/hang", .lane = Lane::lease, .timeout = 5s});
  wait_until([&] { return received == 3; });
  advance(5s);
  ASSERT_EQ(renewal.get().failure, Failure::timed_out);
  advance(kube::silence_after_timeout);
  EXPECT_EQ(watch.get().failure, Failure::broken);
  ASSERT_TRUE(get().ok());
  EXPECT_EQ(unrelated.wait_for(0s), std::future_status::timeout);
}

TEST_F(Requests, ThatTimeOutSpareAWatchThatSpeaks) {
  std::atomic<Wire*> stream = nullptr;
  const ScriptedServer watched{[&](Wire& wire) {
    if (wire.read_head().starts_with("GET /watch")) stream = &wire;
    ++received;
    wire.read_all();
  }};
  endpoint.server = watched.url();
  const auto sink = std::make_shared<Collector>();
  auto watch = send({.path = "/watch", .lane = Lane::watch, .timeout = 10min, .sink = sink});
  auto slow = send({.path = "/slow", .timeout = 5s});
  wait_until([&] { return received == 2; });
  advance(5s);
  ASSERT_EQ(slow.get().failure, Failure::timed_out);
  stream.load()->send("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\na");
  wait_until([&] { return sink->size == 1; });
  advance(1min);
  stream.load()->send("b");
  EXPECT_TRUE(watch.get().ok());
}

TEST_F(Requests, NeverLeaveBehindAClosedFence) {
  const auto fence = std::make_shared<kube::Fence>(clock.uptime());
  EXPECT_EQ(send({.path = "/", .fence = fence}).get().failure, Failure::fenced);
  EXPECT_EQ(received, 0);
  fence->extend_to(clock.uptime() + 1s);
  EXPECT_TRUE(send({.path = "/", .fence = fence}).get().ok());
}

TEST_F(Requests, AreAbortedWhenTheirFenceIsClosedEarly) {
  const auto fence = std::make_shared<kube::Fence>();
  auto write = send({.path = "/hang", .fence = fence});
  wait_until([&] { return received == 1; });
  fence->close();
  transport->check_fences();
  EXPECT_EQ(write.get().failure, Failure::fenced);
}

TEST_F(Requests, AreAbortedUnpromptedWhenTheirFenceRunsOut) {
  transport = must(kube::connect(endpoint, kube::system_clock()));
  const auto fence = std::make_shared<kube::Fence>(kube::system_clock().uptime() + 100ms);
  auto write = send({.path = "/hang", .timeout = 1h, .fence = fence});
  ASSERT_EQ(write.wait_for(20s), std::future_status::ready);
  EXPECT_EQ(write.get().failure, Failure::fenced);
}

TEST_F(Requests, FailWhenTheTransportIsDestroyed) {
  auto open = send({.path = "/hang", .timeout = Duration::max()});
  wait_until([&] { return received == 1; });
  transport.reset();
  EXPECT_EQ(open.get().failure, Failure::broken);
}

}  // namespace
}  // namespace plumb::loopback
