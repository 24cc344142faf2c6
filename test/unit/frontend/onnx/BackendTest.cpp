// ONNX's own tests, from Debian's libonnx-testdata. Each either passes, or is
// listed here with the words that must refuse it.
//
// WEFT_ONNX_TESTS names a folder of other cases, whose refusals are skips.
// WEFT_ONNX_DEVICE runs them elsewhere than on the CPU.

#include "frontend/onnx/Elements.h"
#include "frontend/onnx/Messages.h"
#include "runtime/Files.h"
#include "test/unit/Support.h"
#include "weft/import/Imported.h"

#include <cstring>

namespace weft::onnx {
namespace {

namespace fs = std::filesystem;

struct Refusal {
  /// A part of the names of the cases.
  std::string_view name, words;
  ErrorCode code = ErrorCode::Unsupported;
};

constexpr auto kRefusals = std::to_array<Refusal>({
    {"STRING", "STRING"},
    {"adagrad", "Adagrad"},
    {"bernoulli_double_expanded", "RandomUniformLike"},
    {"bernoulli_expanded", "RandomUniformLike"},
    {"bernoulli_seed_expanded", "RandomUniformLike"},
    {"bernoulli", "Bernoulli"},
    // Their data does not have the shape that their models declare.
    {"castlike_BFLOAT16", "\"like\"", ErrorCode::InvalidArgument},
    {"castlike_FLOAT_to_BFLOAT16", "\"like\"", ErrorCode::InvalidArgument},
    {"gradient_of", "Gradient"},
    {"identity_opt", "an optional"},
    {"identity_sequence", "a sequence"},
    {"if_opt", "an optional"},
    {"if_seq", "a sequence"},
    {"loop13_seq", "a sequence"},
    {"loop16_seq_none", "an optional"},
    {"maxunpool_export_with_output_shape", "output_shape"},
    {"nesterov_momentum", "Momentum"},
    {"nonmaxsuppression", "NonMaxSuppression"},
    {"resize_downsample_scales_cubic_align_corners", "align_corners"},
    {"resize_downsample_scales_linear_align_corners", "align_corners"},
    {"sequence_insert", "a sequence"},
    {"sequence_map", "a sequence"},
    {"strnorm", "StringNormalizer"},
    {"test_adam", "Adam"},
    {"test_momentum", "Momentum"},
    {"test_optional", "an optional"},
    {"tfidfvectorizer", "TfIdfVectorizer"},
    {"training_dropout_default", "training_mode"},
    {"training_dropout_mask", "training_mode"},
    {"training_dropout/", "training_mode"},
    {"unique", "Unique"},
});

const Refusal *refusalOf(const std::string &name) {
  auto found = std::ranges::find_if(kRefusals, [&](const Refusal &refusal) {
    return (name + "/").find(refusal.name) != std::string::npos;
  });
  return found == kRefusals.end() ? nullptr : &*found;
}

const char *otherTests() { return std::getenv("WEFT_ONNX_TESTS"); }
fs::path root() { return otherTests() ? otherTests() : ONNX_TEST_DATA; }

std::vector<std::string> casesIn(std::initializer_list<const char *> folders) {
  std::vector<std::string> names;
  for (const char *folder : folders)
    if (fs::exists(root() / folder))
      for (const auto &entry : fs::directory_iterator(root() / folder))
        names.push_back(folder / entry.path().filename());
  std::ranges::sort(names);
  return names;
}

/// Reads input_0.pb, input_1.pb and so on, apart from the reader under test.
std::vector<Array> arraysIn(const fs::path &folder, const std::string &prefix) {
  std::vector<Array> arrays;
  for (int i = 0;; ++i) {
    fs::path path = folder / (prefix + std::to_string(i) + ".pb");
    if (!fs::exists(path))
      return arrays;
    proto::TensorProto tensor;
    EXPECT_TRUE(tensor.ParseFromString(readFile(path)));
    std::optional<DType> dtype = findDType(tensor.data_type());
    // A model that needs such an input is refused before this.
    if (!dtype)
      continue;
    // NumPy had no bf16, so its bits were saved as u16.
    if (dtype == DType::U16 &&
        path.string().find("BFLOAT16") != std::string::npos)
      dtype = DType::BF16;
    Array array = Array::uninitialized(
        {*dtype, {tensor.dims().begin(), tensor.dims().end()}});
    std::size_t width = info(array.dtype()).bytes;
    std::string bytes = tensor.raw_data();
    auto append = [&](const auto &list) {
      for (const auto &number : list)
        bytes.append(reinterpret_cast<const char *>(&number), width);
    };
    append(tensor.float_data());
    append(tensor.double_data());
    append(tensor.int32_data());
    append(tensor.int64_data());
    append(tensor.uint64_data());
    EXPECT_EQ(bytes.size(), array.bytes().size()) << path;
    bytes.copy(reinterpret_cast<char *>(array.bytes().data()),
               array.bytes().size());
    arrays.push_back(array);
  }
}

/// With the tolerances of ONNX's runner.
void expectClose(const Array &actual, const Array &expected) {
  ASSERT_EQ(actual.type().str(), expected.type().str());
  if (!isFloat(actual.dtype())) {
    EXPECT_EQ(actual.toVector<std::int64_t>(),
              expected.toVector<std::int64_t>());
    return;
  }
  double relative = actual.dtype() == DType::BF16 ? 1.0 / 64 : 1e-3;
  auto got = actual.toVector<double>(), wanted = expected.toVector<double>();
  for (std::size_t i = 0; i < got.size(); ++i)
    if (std::isfinite(wanted[i]))
      ASSERT_NEAR(got[i], wanted[i], 1e-7 + relative * std::abs(wanted[i]))
          << "at " << i;
    else
      ASSERT_THAT(got[i], testing::NanSensitiveDoubleEq(wanted[i]))
          << "at " << i;
}

void run(const fs::path &folder) {
  const char *device = std::getenv("WEFT_ONNX_DEVICE");
  static const Session session(
      {.device = device ? device : "cpu", .threads = 1});
  Function model = ImportedModel::load(folder / "model.onnx").function(session);
  fs::path data = folder / "test_data_set_0";
  std::vector<Array> actual = model(arraysIn(data, "input_"));
  std::vector<Array> expected = arraysIn(data, "output_");
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i)
    expectClose(actual[i], expected[i]);
}

class Backend : public testing::TestWithParam<std::string> {};

TEST_P(Backend, PassesOrIsRefusedByName) {
  fs::path folder = root() / GetParam();
  if (const Refusal *refusal = otherTests() ? nullptr : refusalOf(GetParam())) {
    EXPECT_THAT([&] { run(folder); },
                test::throwsError(refusal->code, std::string(refusal->words)));
    return;
  }
  try {
    run(folder);
  } catch (const Error &error) {
    if (!otherTests() || error.code() != ErrorCode::Unsupported)
      throw;
    GTEST_SKIP() << error.what();
  }
}

INSTANTIATE_TEST_SUITE_P(
    Onnx, Backend,
    testing::ValuesIn(casesIn({"node", "pytorch-converted", "pytorch-operator",
                               "simple"})),
    [](const auto &each) {
      std::string name = each.param;
      std::ranges::replace_if(
          name, [](char c) { return !std::isalnum(c); }, '_');
      return name;
    });

TEST(BackendCases, MostNodeTestsMustPass) {
  if (otherTests())
    GTEST_SKIP() << "this counts Debian's cases";
  EXPECT_GE(std::ranges::count(casesIn({"node"}), nullptr, refusalOf), 850);
}

} // namespace
} // namespace weft::onnx
