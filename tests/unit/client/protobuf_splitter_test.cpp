#include "kube/client/protobuf_splitter.hpp"

#include <gmock/gmock.h>

#include "kube/api/pod_protobuf.hpp"

namespace plumb::kube {
namespace {

std::string wired(int number, const std::string& content) {
  return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(content.size())} +
         content;
}

struct ProtobufList : testing::Test {
  const std::string magic{ProtobufSplitter::magic};
  const std::string pod = wired(1, wired(1, "a\"b"));
  const std::string whole =
      magic + wired(1, "type") + wired(2, wired(1, wired(2, "7")) + wired(2, pod) + wired(2, ""));
  std::vector<std::string> items;
  ProtobufSplitter splitter{[this](std::string_view item) {
    return pod_as_json(item).map([this](const std::string& json) { items.push_back(json); });
  }};
};

TEST_F(ProtobufList, HasNoMetadataUntilItsLastByte) {
  for (const char& byte : whole) {
    EXPECT_EQ(splitter.metadata(), "");
    ASSERT_TRUE(splitter.feed({&byte, 1}));
  }
  ASSERT_TRUE(splitter.feed(wired(3, "") + wired(4, "")));
  EXPECT_EQ(empty_list_as_json(splitter.metadata()), R"({"metadata":{"resourceVersion":"7"}})");
  EXPECT_THAT(items, testing::ElementsAre(R"({"metadata":{"name":"a\"b"}})", "{}"));
}

TEST_F(ProtobufList, IsRefusedIfGarbled) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"k9s: not found", "neither JSON nor protobuf"},
      {magic + "\x08\x01", "unexpected type"},
      {magic + std::string(12, '\xff'), "not protobuf"},
      {magic + "\x0a\xff\xff\xff\x7f", "over 16 MiB"},
      {magic + "\x12\x02" + wired(2, pod), "past the end"},
      {magic + wired(2, wired(2, "\x0a\x7f")), "not protobuf"}};
  for (const auto& [reply, cause] : cases) {
    const auto fed = ProtobufSplitter{splitter}.feed(reply);
    ASSERT_FALSE(fed) << cause;
    EXPECT_THAT(fed.error().message, testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace plumb::kube
