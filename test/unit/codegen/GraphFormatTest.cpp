#include "codegen/GraphFormat.h"

#include "codegen/Compiler.h"
#include "runtime/Files.h"
#include "test/unit/Support.h"

#include <fmt/format.h>
#include <google/protobuf/stubs/logging.h>
#include <regex>
#include <set>
#include <sstream>

namespace weft::test {
namespace {

using Graph = proto::Graph;

/// Without locations, and with every function's name the same.
std::string printed(const std::string &text) {
  return std::regex_replace(emit({.graph = text}, Stage::Graph),
                            std::regex(R"(@\w+)"), "@main");
}

std::string roundTrip(const std::string &text) {
  Graph parsed;
  EXPECT_TRUE(parsed.ParseFromString(encodeGraph(text).SerializeAsString()));
  return decodeGraph(parsed);
}

/// The functions of the test of the dialect's syntax, but for the compiler's
/// own.
std::vector<std::string> samples() {
  std::string all = readFile(SYNTAX_TEST);
  std::vector<std::string> functions;
  for (std::size_t at = 0; (at = all.find("\nfunc.func", at)) != all.npos; ++at)
    if (std::string text = all.substr(at, all.find("\n}", at) + 2 - at);
        !std::regex_search(text, std::regex(R"(weft\.(fusion|mix) )")))
      functions.push_back(text);
  return functions;
}

TEST(GraphFormat, CarriesEveryOpOfTheDialect) {
  std::set<std::string> carried{"fusion", "map", "mix", "yield"}, defined;
  for (const std::string &text : samples()) {
    EXPECT_EQ(printed(roundTrip(text)), printed(text));
    for (Graph graph = encodeGraph(text); const Graph::Op &op : graph.ops())
      carried.insert(op.name());
  }
  std::istringstream lines(readFile(GENERATED_OPS));
  std::regex name(R"re(StringLiteral\("weft\.(\w+)"\))re");
  std::smatch match;
  for (std::string line; std::getline(lines, line);)
    if (line.find("\"weft.") != line.npos && regex_search(line, match, name))
      defined.insert(match[1]);
  EXPECT_THAT(carried, testing::ContainerEq(defined));
}

TEST(GraphFormat, KeepsConstantsExactly) {
  for (const char *constant : {
           "dense<[true, false, true]> : tensor<3xi1>",
           "dense<true> : tensor<9xi1>",
           "dense<[-128, 127]> : tensor<2xi8>",
           "dense<[0, 18446744073709551615]> : tensor<2xui64>",
           "dense<[0x0001, 0x8000, 0x7C00, 0x7E01]> : tensor<4xf16>",
           "dense<[0x0001, 0x8000, 0xFF80, 0x7FC1]> : tensor<4xbf16>",
           "dense<[0x00000001, 0x80000000, 0x7FC00001]> : tensor<3xf32>",
           "dense<[0.1, 0x7FF8000000000001]> : tensor<2xf64>",
           "dense<> : tensor<0x3xf32>",
           "dense<2.5> : tensor<1000000x1000000xf32>",
       }) {
    std::string text = fmt::format(
        "func.func @main() {{ %c = weft.constant {} return }}", constant);
    EXPECT_EQ(printed(roundTrip(text)), printed(text));
  }
}

constexpr const char *kPlaced = R"(
  func.func @main(%x: tensor<?xf32> {weft.name = "x \"\FF"},
                  %v: !weft.variable<tensor<2xf32>> {weft.device = "/job:ps"})
      -> (tensor<2xf32> {weft.name = "y"}) {
    %r = weft.read %v : !weft.variable<tensor<2xf32>>
    %y = weft.add %x, %r {weft.device = "/gpu:0"}
        : (tensor<?xf32>, tensor<2xf32>) -> tensor<2xf32>
        loc("plus"("a \"b\".cpp":42:7))
    return %y : tensor<2xf32>
  })";

TEST(GraphFormat, KeepsNamesDevicesAndLocations) {
  std::string text = roundTrip(kPlaced);
  EXPECT_EQ(printed(text), printed(kPlaced));
  EXPECT_THAT([&] { compile({.graph = text, .inputs = {{DType::F32, {3}}}}); },
              throwsError(ErrorCode::InvalidArgument, "a \"b\".cpp:42: plus"));
}

TEST(GraphFormat, RefusesWhatOnlyLaterStagesHold) {
  EXPECT_THAT(
      [] {
        encodeGraph("func.func @f(%x: tensor<f32> {weft.variable}) { return }");
      },
      throwsError(ErrorCode::Unsupported, "weft.variable"));
}

TEST(GraphFormat, NamesWhatIsWrong) {
  auto decoding = [](const std::function<void(Graph &, Graph::Op &)> &change) {
    return [=] {
      Graph graph = encodeGraph(kPlaced);
      change(graph, *graph.mutable_ops(1));
      decodeGraph(graph);
    };
  };
  using enum ErrorCode;
  EXPECT_THAT(decoding([](Graph &graph, auto &) { graph.set_version(2); }),
              throwsError(Unsupported, "version 2"));
  for (const char *name : {"system", "fusion", "yield", ""})
    EXPECT_THAT(decoding([&](Graph &, auto &add) { add.set_name(name); }),
                throwsError(Unsupported, "does not know"));
  EXPECT_THAT(decoding([](Graph &, auto &add) { add.set_operands(0, 3); }),
              throwsError(InvalidArgument, "used before it is made"));
  EXPECT_THAT(decoding([](Graph &, auto &add) {
                add.add_attributes()->set_name("weft.buffers");
              }),
              throwsError(InvalidArgument, "'weft.buffers'"));
  EXPECT_THAT(decoding([](Graph &, auto &add) {
                add.mutable_results(0)->set_shape(0, 5);
              }),
              throwsError(InvalidArgument, ".cpp:42: plus"));
}

/// Changes each byte in turn, which reaches every field of every op.
TEST(GraphFormat, TakesOrRefusesAnyDamagedGraph) {
  google::protobuf::LogSilencer aboutBadUtf8;
  int taken = 0, refused = 0;
  for (const std::string &text : samples()) {
    Graph graph = encodeGraph(text);
    for (Graph::Op &op : *graph.mutable_ops())
      op.clear_location();
    const std::string sound = graph.SerializeAsString();
    for (std::size_t at = 0; at < sound.size(); ++at)
      for (int bit = 0; bit < (longTests() ? 8 : 1); ++bit) {
        std::string damaged = sound;
        damaged[at] ^= static_cast<char>(1 << bit);
        if (!graph.ParseFromString(damaged))
          continue;
        try {
          emit({.graph = decodeGraph(graph)}, Stage::Graph);
          ++taken;
        } catch (const Error &error) {
          EXPECT_NE(error.code(), ErrorCode::Internal) << error.what();
          ++refused;
        }
      }
  }
  EXPECT_GT(taken, 0);
  EXPECT_GT(refused, taken);
}

} // namespace
} // namespace weft::test
