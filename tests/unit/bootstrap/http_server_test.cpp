#include "bootstrap/listeners/http_server.hpp"

#include <future>

#include <gmock/gmock.h>
#include <poll.h>

#include "bootstrap/listeners/client_table.hpp"
#include "tests/unit/client/files.hpp"
#include "tests/unit/client/wire.hpp"

namespace plumb::loopback {
namespace {

using listeners::HttpServer;
using listeners::Respond;
using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// Its server echoes each request and ends the echo with `$`, except that it throws at `/throw`
/// and leaves `/later` for the test to answer.
class HttpServing : public ::testing::Test {
 protected:
  Wire dial() {
    if (!server) {
      server = must(HttpServer::start({.address = {"127.0.0.1"}, .limits = limits},
                                      std::bind_front(&HttpServing::answer, this)));
    }
    return Wire{Wire::dial(server->port())};
  }

  void answer(const listeners::HttpRequest& request, Respond respond) {
    if (request.target == "/throw") throw std::runtime_error{"s3cret"};
    if (request.target == "/later") {
      postponed.set_value(std::move(respond));
      return;
    }
    respond({.body = fmt::format("{}|{}|{}|{}|{}$", request.method, request.target,
                                 request.content_type, request.authorization, request.body)});
  }

  static std::string ask(Wire& wire, const std::string& path = "/") {
    wire.send("GET " + path + " HTTP/1.1\r\n\r\n");
    return wire.read_through("$");
  }

  /// Everything up to the closing of the connection.
  std::string last_words(const std::string& request) {
    auto wire = dial();
    wire.send(request);
    return wire.read_all();
  }

  listeners::HttpLimits limits;
  std::promise<Respond> postponed;
  std::unique_ptr<HttpServer> server;
};

TEST_F(HttpServing, AnswersPipelinedRequestsInOrderOnOneConnection) {
  auto wire = dial();
  wire.send(
      "POST /a?b=c HTTP/1.1\r\ncontent-type: x/y\r\nAuthorization: z\r\nContent-Length: 2\r\n\r\nhi"
      "PUT /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n");
  EXPECT_THAT(wire.read_through("$"),
              AllOf(StartsWith("HTTP/1.1 200 OK\r\n"), HasSubstr("Content-Length: 21\r\n"),
                    EndsWith("\r\n\r\nPOST|/a?b=c|x/y|z|hi$")));
  EXPECT_THAT(wire.read_through("$"), EndsWith("PUT|/b|||abc$"));
}

TEST_F(HttpServing, ClosesWhenAskedToAndSendsNoBodyForHead) {
  EXPECT_THAT(last_words("GET / HTTP/1.0\r\n\r\n"), EndsWith("GET|/|||$"));
  EXPECT_THAT(last_words("HEAD / HTTP/1.1\r\nConnection: close\r\n\r\n"), EndsWith("\r\n\r\n"));
}

TEST_F(HttpServing, RefusesWhatIsNotHttpOrIsTooLarge) {
  limits.body_bytes = 4;
  const std::string post = "POST / HTTP/1.1\r\n";
  const std::string chunked = post + "Transfer-Encoding: chunked\r\n\r\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\x16\x03\x01 hello there", "400"},
      {"GET / SMTP/1.1\r\n\r\n", "400"},
      {post + "Content-Length: -1\r\n\r\n", "400"},
      {chunked + "zz\r\n", "400"},
      {post + "Content-Length: 5\r\n\r\n", "413"},
      {post + "Expect: 100-continue\r\nContent-Length: 999999999999\r\n\r\n", "413"},
      {post + "Content-Length: 300000\r\n\r\n" + std::string(300'000, 'x'), "413"},
      {chunked + "3\r\nabc\r\n3\r\nabc\r\n", "413"},
      {post + "X: " + std::string(100'000, 'x'), "431"},
      {fmt::format("{}{}\r\n", post, fmt::join(std::vector<std::string>(101, "X: y\r\n"), "")),
       "431"},
      {chunked + "1;" + std::string(100'000, 'x'), "431"}};
  for (const auto& [request, status] : cases) {
    EXPECT_THAT(last_words(request), StartsWith("HTTP/1.1 " + status)) << request.substr(0, 80);
  }
}

TEST_F(HttpServing, AnswersAnOverlongHeaderValueRatherThanDroppingIt) {
  EXPECT_THAT(last_words("GET / HTTP/1.1\r\nX: " + std::string(70'000, 'x') + "\r\n\r\n"),
              StartsWith("HTTP/1.1 431"));
}

TEST_F(HttpServing, InvitesABodyThatIsAnnounced) {
  auto wire = dial();
  wire.send("POST / HTTP/1.1\r\nExpect: 100-Continue\r\nContent-Length: 2\r\n\r\n");
  EXPECT_EQ(wire.read_head(), "HTTP/1.1 100 Continue\r\n\r\n");
  wire.send("hi");
  EXPECT_THAT(wire.read_through("$"), EndsWith("hi$"));
}

TEST_F(HttpServing, Answers500ForAHandlerThatThrowsAndCarriesOn) {
  auto wire = dial();
  wire.send("GET /throw HTTP/1.1\r\n\r\n");
  EXPECT_THAT(wire.read_head(), StartsWith("HTTP/1.1 500"));
  EXPECT_EQ(wire.read_through("\n"), "internal error\n");
  EXPECT_THAT(ask(wire), StartsWith("HTTP/1.1 200"));
}

TEST_F(HttpServing, TakesALateAnswerOnceAndServesOthersMeanwhile) {
  auto waiting = dial();
  waiting.send("GET /later HTTP/1.1\r\n\r\n");
  const auto respond = postponed.get_future().get();
  auto other = dial();
  EXPECT_THAT(ask(other), StartsWith("HTTP/1.1 200"));
  respond({.status = 202, .body = "first$"});
  respond({.body = "second$"});
  EXPECT_THAT(waiting.read_through("$"), AllOf(StartsWith("HTTP/1.1 202"), EndsWith("first$")));
  EXPECT_THAT(ask(waiting), EndsWith("GET|/|||$"));
}

TEST_F(HttpServing, IgnoresAnAnswerThatOutlivesIt) {
  auto wire = dial();
  wire.send("GET /later HTTP/1.1\r\n\r\n");
  const auto respond = postponed.get_future().get();
  server.reset();
  respond({.body = "too late"});
  EXPECT_EQ(wire.read_all(), "");
}

TEST_F(HttpServing, DropsClientsThatAreSlowButNotOneThatIsIdle) {
  limits.transfer = 300ms;
  auto idle = dial();
  ASSERT_THAT(ask(idle), StartsWith("HTTP/1.1 200"));
  auto mute = dial();
  auto halting = dial();
  halting.send("POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nh");
  EXPECT_EQ(mute.read_all(), "");
  EXPECT_EQ(halting.read_all(), "");
  EXPECT_THAT(ask(idle), StartsWith("HTTP/1.1 200"));
}

TEST_F(HttpServing, DropsAConnectionThatIsIdleOrUnansweredForTooLong) {
  limits.idle = 50ms;
  EXPECT_THAT(last_words("GET / HTTP/1.1\r\n\r\n"), EndsWith("$"));
  EXPECT_EQ(last_words("GET /later HTTP/1.1\r\n\r\n"), "");
}

TEST_F(HttpServing, AtItsLimitClosesTheLongestIdleConnection) {
  limits.connections = 2;
  auto oldest = dial();
  ask(oldest);
  auto newer = dial();
  ask(newer);
  auto newest = dial();
  EXPECT_THAT(ask(newest), StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(oldest.read_all(), "");
  EXPECT_THAT(ask(newer), StartsWith("HTTP/1.1 200"));
}

TEST_F(HttpServing, AtItsLimitClosesAClientThatHasLeftItsRequestUnfinished) {
  limits.connections = 1;
  limits.transfer = 1h;
  auto halting = dial();
  halting.send("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  halting.read_head();
  auto prompt = dial();
  ASSERT_THAT(ask(prompt), StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(halting.read_all(), "");
}

TEST_F(HttpServing, ClosesAnUnfinishedBodyToBufferAnother) {
  limits.buffered_bytes = 1'000'000;
  limits.transfer = 1h;
  const std::string head = "POST / HTTP/1.1\r\nContent-Length: 700001\r\n\r\n";
  std::array<Wire, 2> clients{dial(), dial()};
  std::array<pollfd, 2> closed{};
  for (std::size_t index = 0; index < clients.size(); ++index) {
    clients[index].send(head + std::string(700'000, 'x'));
    closed[index] = {.fd = clients[index].socket(), .events = POLLIN};
  }
  ASSERT_EQ(poll(closed.data(), closed.size(), 60'000), 1);
  auto& survivor = clients[closed[0].revents == 0 ? 0 : 1];
  survivor.send("x");
  EXPECT_THAT(survivor.read_head(), StartsWith("HTTP/1.1 200"));
}

TEST(ClientTables, CloseWhoeverHasHeldTheMostForTheLongest) {
  listeners::ClientTable table{9, 100};
  std::string closed;
  const Uptime now{1h};
  const auto client = [&](char name, Duration age) {
    return listeners::ClientTable::Entry{table, now - age, [&closed, name] { closed += name; }};
  };
  auto idle = client('i', 1min);
  auto stalled = client('s', 5s);
  auto small = client('m', 6s);
  auto fresh = client('f', 0s);
  stalled.holds(30, now);
  small.holds(1, now);
  fresh.holds(69, now);
  EXPECT_EQ(closed, "");
  fresh.holds(70, now);
  EXPECT_EQ(closed, "s");
  fresh.holds(500, now);
  EXPECT_EQ(closed, "sm");
}

TEST_F(HttpServing, AtItsLimitNeverCutsARequestShort) {
  limits.connections = 1;
  auto busy = dial();
  busy.send("GET /later HTTP/1.1\r\n\r\n");
  const auto respond = postponed.get_future().get();
  EXPECT_EQ(dial().read_all(), "");
  respond({.body = "done$"});
  EXPECT_THAT(busy.read_through("$"), EndsWith("done$"));
}

TEST_F(HttpServing, WhileDrainingClosesAfterEachAnswer) {
  auto wire = dial();
  EXPECT_THAT(ask(wire), HasSubstr("Connection: keep-alive"));
  server->drain();
  EXPECT_THAT(ask(wire), HasSubstr("Connection: close"));
  EXPECT_EQ(wire.read_all(), "");
}

TEST_F(HttpServing, NamesATakenPortAndCanRetakeItsOwnAtOnce) {
  last_words("GET / HTTP/1.0\r\n\r\n");
  const ListenAddress address{"localhost", server->port()};
  EXPECT_EQ(error_of(HttpServer::start({address}, {})),
            fmt::format("cannot listen on localhost:{}: Address already in use", address.port));
  server.reset();
  EXPECT_EQ(must(HttpServer::start({address}, {}))->port(), address.port);
}

TEST(ListenAddresses, AreReadAsGoReadsThem) {
  const std::map<std::string, std::string> hosts{
      {":8942", ""}, {"127.0.0.1:8942", "127.0.0.1"}, {"[::1]:8942", "::1"}, {"a:8942", "a"}};
  for (const auto& [text, host] : hosts) {
    const auto address = must(ListenAddress::parse(text));
    EXPECT_EQ(address.host, host);
    EXPECT_EQ(address.port, 8942);
  }
  for (const std::string text :
       {"", "8942", "a:", ":65536", ":-1", "::1:80", "[]:80", "http://a:1"}) {
    EXPECT_THAT(error_of(ListenAddress::parse(text)), StartsWith("'" + text + "'"));
  }
}

}  // namespace
}  // namespace plumb::loopback
