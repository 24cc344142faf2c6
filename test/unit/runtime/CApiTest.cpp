// The C API on compiled programs, with the runtime alone.
#include "runtime/ProgramFile.h"
#include "runtime/io/Safetensors.h"
#include "test/unit/runtime/CCalls.h"
#include "test/unit/runtime/Handmade.h"

#include <cstring>
#include <thread>

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;

class CApi : public testing::Test {
protected:
  CApi() { save(handmadeExecutable(4)); }

  static Array filled(double value) { return Array::full({4}, value); }

  /// With a `scale` of 6 and a `total` of 1.
  void save(const proto::Executable &executable, std::int64_t size = 4) {
    saveProgram(path, executable,
                std::vector{Array::full({size}, 6), Array::full({size}, 1)});
  }

  /// Its loss is 3 x, which it adds to `total`.
  void saveStep() {
    proto::Executable executable = handmadeExecutable(1);
    executable.mutable_results(0)->set_name("loss");
    executable.mutable_results(0)->clear_shape();
    save(executable, 1);
  }

  /// The status of a run on `x` after `change`, which must be refused.
  weft_status running(const std::function<void(DLTensor &)> &change) {
    CModel model(path);
    DLTensor input = viewOf(x);
    change(input);
    DLManagedTensor stale, *output = &stale;
    weft_status status = weft_run(model, &input, 1, &output, 1);
    EXPECT_EQ(output, nullptr);
    EXPECT_THAT(model.get("total").toVector<float>(), Each(1));
    return status;
  }

  TempDir folder;
  std::filesystem::path path = folder / "model.weft";
  Array x = filled(2);
};

TEST_F(CApi, ListsPorts) {
  CModel model(path);
  EXPECT_THAT(model.ports(WEFT_INPUTS), ElementsAre("x 4"));
  EXPECT_THAT(model.ports(WEFT_OUTPUTS), ElementsAre("y 4"));
  EXPECT_THAT(model.ports(WEFT_BATCH), IsEmpty());
  EXPECT_THAT(model.ports(WEFT_VARIABLES), ElementsAre("scale 4", "total 4"));

  const weft_port *port = nullptr;
  EXPECT_THAT(weft_get_port(model, WEFT_INPUTS, 1, &port),
              failsWith(WEFT_INVALID_ARGUMENT, "below the list's count, 1"));
  for (weft_list list : {-1, 4})
    EXPECT_THAT(weft_get_port(model, list, 0, &port),
                failsWith(WEFT_INVALID_ARGUMENT, "there is no list"));
}

TEST_F(CApi, ResultsOutliveTheModel) {
  Array y = CModel(path).run(x), scale = CModel(path).get("scale");
  EXPECT_THAT(y.toVector<float>(), Each(6));
  EXPECT_THAT(scale.toVector<float>(), Each(6));
}

TEST_F(CApi, KernelsWorkOnTheCallersOwnAddresses) {
  proto::Executable executable = handmadeExecutable(4);
  executable.mutable_kernels(0)->set_name("tellAddresses");
  executable.mutable_commands()->DeleteSubrange(1, 4);
  executable.mutable_commands(0)
      ->mutable_launch()
      ->mutable_buffers(1)
      ->set_result(0);
  save(executable);

  Array whole = Array::zeros({8});
  for (std::uint64_t offset : {0, 4, 16}) {
    DLTensor input = viewOf(x);
    input.data = whole.bytes().data();
    input.byte_offset = offset;
    Array y = CModel(path).run(input);
    std::array<std::byte *, 2> seen{};
    std::memcpy(seen.data(), y.bytes().data(), sizeof seen);
    EXPECT_THAT(seen, ElementsAre(&whole.bytes()[offset], y.bytes().data()));
  }
}

TEST_F(CApi, TakesStridesThatAreDenseAndPinnedMemory) {
  std::int64_t stride = 1;
  DLTensor input = viewOf(x);
  input.strides = &stride;
  input.device.device_type = kDLCUDAHost;
  EXPECT_THAT(CModel(path).run(input).toVector<float>(), Each(6));
}

TEST_F(CApi, RefusesAnotherTypeOrShape) {
  auto refused = [](const char *given) {
    return failsWith(WEFT_INVALID_ARGUMENT,
                     std::string("weft_run: 'x' must be f32[4], but is ") +
                         given);
  };
  std::int64_t sizes[] = {2, 2};
  EXPECT_THAT(running([](DLTensor &t) { t.dtype.code = kDLInt; }),
              refused("i32[4]"));
  EXPECT_THAT(running([](DLTensor &t) { t.dtype.bits = 16; }),
              refused("f16[4]"));
  EXPECT_THAT(running([](DLTensor &t) { t.ndim = 0; }), refused("f32[]"));
  EXPECT_THAT(running([&](DLTensor &t) { t.shape = sizes; }),
              refused("f32[2]"));
  EXPECT_THAT(running([&](DLTensor &t) { t.shape = sizes, t.ndim = 2; }),
              refused("f32[2,2]"));
  EXPECT_THAT(running([](DLTensor &t) { t.dtype.lanes = 4; }),
              failsWith(WEFT_UNSUPPORTED, "4 lanes"));
  EXPECT_THAT(running([](DLTensor &t) { t.dtype = {kDLComplex, 64, 1}; }),
              failsWith(WEFT_UNSUPPORTED, "no element type"));
}

TEST_F(CApi, RefusesWhatItCouldNotReadInPlace) {
  // DLPack has gone on numbering devices.
  for (std::int32_t device : {2, 13, 17})
    EXPECT_THAT(running([&](DLTensor &t) {
                  std::memcpy(&t.device.device_type, &device, sizeof device);
                }),
                failsWith(WEFT_UNSUPPORTED, "copy it to the host"));
  for (std::int64_t stride : {-1, 0, 2, 4})
    EXPECT_THAT(running([&](DLTensor &t) { t.strides = &stride; }),
                failsWith(WEFT_UNSUPPORTED, "make it contiguous"));
  EXPECT_THAT(running([](DLTensor &t) { t.byte_offset = 2; }),
              failsWith(WEFT_INVALID_ARGUMENT, "a multiple of 4"));
  EXPECT_THAT(running([&](DLTensor &t) { t.data = x.bytes().data() + 1; }),
              failsWith(WEFT_INVALID_ARGUMENT, "a multiple of 4"));
}

TEST_F(CApi, RefusesAMalformedTensor) {
  auto invalid = [](const char *text) {
    return failsWith(WEFT_INVALID_ARGUMENT, text);
  };
  std::int64_t negative = -1, vast = INT64_MAX;
  EXPECT_THAT(running([](DLTensor &t) { t.data = nullptr; }),
              invalid("'x': cannot wrap a null pointer"));
  EXPECT_THAT(running([](DLTensor &t) { t.data = nullptr, t.byte_offset = 4; }),
              invalid("a null pointer"));
  EXPECT_THAT(running([](DLTensor &t) { t.byte_offset = -4; }),
              invalid("byte_offset"));
  EXPECT_THAT(running([](DLTensor &t) { t.shape = nullptr; }),
              invalid("a null shape"));
  EXPECT_THAT(running([](DLTensor &t) { t.ndim = -1; }), invalid("rank -1"));
  EXPECT_THAT(running([&](DLTensor &t) { t.shape = &negative; }),
              invalid("not negative"));
  EXPECT_THAT(running([&](DLTensor &t) { t.shape = &vast; }),
              failsWith(WEFT_RESOURCE_EXHAUSTED, "too large"));
}

TEST_F(CApi, ReportsAValueThatTheModelRefuses) {
  x = filled(-1);
  EXPECT_THAT(running([](DLTensor &) {}),
              failsWith(WEFT_OUT_OF_RANGE, "x starts with -1"));
}

TEST_F(CApi, ChecksCountsBeforeItRuns) {
  CModel model(path);
  DLTensor inputs[] = {viewOf(x), viewOf(x)};
  DLManagedTensor *outputs[2];
  EXPECT_THAT(weft_run(model, inputs, 2, outputs, 1),
              failsWith(WEFT_INVALID_ARGUMENT, "is 2, but must be 1: 'x'"));
  EXPECT_THAT(weft_run(model, nullptr, 0, outputs, 1),
              failsWith(WEFT_INVALID_ARGUMENT, "is 0, but must be 1: 'x'"));
  EXPECT_THAT(weft_run(model, inputs, 1, outputs, 2),
              failsWith(WEFT_INVALID_ARGUMENT, "is 2, but must be 1: 'y'"));
  EXPECT_THAT(weft_run(model, inputs, 1, nullptr, 0),
              failsWith(WEFT_INVALID_ARGUMENT, "is 0, but must be 1: 'y'"));
  EXPECT_THAT(model.get("total").toVector<float>(), Each(1));
}

TEST_F(CApi, NamesEachNullArgument) {
  auto isNull = [](const std::string &name) {
    return failsWith(WEFT_INVALID_ARGUMENT, "'" + name + "' is null");
  };
  CModel model(path);
  weft_model *loaded = model;
  std::size_t count = 0;
  const weft_port *port = nullptr;
  DLTensor in = viewOf(x);
  DLManagedTensor *out = nullptr;
  EXPECT_THAT(weft_load(nullptr, nullptr, &loaded), isNull("path"));
  EXPECT_EQ(loaded, nullptr);
  EXPECT_THAT(weft_load(path.c_str(), nullptr, nullptr), isNull("model"));
  EXPECT_THAT(weft_count_ports(model, WEFT_INPUTS, nullptr), isNull("count"));
  EXPECT_THAT(weft_count_ports(nullptr, WEFT_INPUTS, &count), isNull("model"));
  EXPECT_THAT(weft_get_port(model, WEFT_INPUTS, 0, nullptr), isNull("port"));
  EXPECT_THAT(weft_get_port(nullptr, WEFT_INPUTS, 0, &port), isNull("model"));
  EXPECT_THAT(weft_run(model, nullptr, 1, &out, 1), isNull("inputs"));
  EXPECT_THAT(weft_run(model, &in, 1, nullptr, 1), isNull("outputs"));
  EXPECT_THAT(weft_run(nullptr, &in, 1, &out, 1), isNull("model"));
  EXPECT_THAT(weft_step(model, nullptr, 1, nullptr), isNull("batch"));
  EXPECT_THAT(weft_step(nullptr, &in, 1, nullptr), isNull("model"));
  EXPECT_THAT(weft_get_variable(model, nullptr, &out), isNull("name"));
  EXPECT_THAT(weft_get_variable(model, "scale", nullptr), isNull("value"));
  EXPECT_THAT(weft_get_variable(nullptr, "scale", &out), isNull("model"));
  EXPECT_THAT(weft_set_variable(model, nullptr, &in), isNull("name"));
  EXPECT_THAT(weft_set_variable(model, "scale", nullptr), isNull("value"));
  EXPECT_THAT(weft_set_variable(nullptr, "scale", &in), isNull("model"));
  EXPECT_THAT(weft_save(model, nullptr), isNull("path"));
  EXPECT_THAT(weft_save(nullptr, "m.weft"), isNull("model"));
}

TEST_F(CApi, SaysWhatIsWrongWithAnOption) {
  for (auto [option, text] : {
           std::pair("thread=2", "no option 'thread'; the options are: device"),
           {"", "no option ''"},
           {"threads", "write it as threads=VALUE"},
           {"device=", "has no value"},
           {"threads=two", "must be a whole number"},
           {"threads=2x", "must be a whole number"},
           {"threads=-1", "must be a whole number"},
           {"threads=99999999999", "must be a whole number"},
           {"threads=5000", "cannot run on 5000 threads"},
           {"train=yes", "true or false"},
           {"loss=mse", "without train=true"},
           {"weights=w.npz", "does not apply to a compiled model"},
       })
    EXPECT_THAT(loading(path, {option}),
                failsWith(WEFT_INVALID_ARGUMENT, text));
  EXPECT_THAT(loading(path, {"threads=1", "threads=2"}),
              failsWith(WEFT_INVALID_ARGUMENT, "given twice"));
  EXPECT_THAT(loading(path, {"device=tpu"}), failsWith(WEFT_NOT_FOUND, "tpu"));
  EXPECT_THAT(loading(path, {"train=true"}),
              failsWith(WEFT_UNSUPPORTED, "weft compile --train"));
  EXPECT_EQ(loading(path, {"device=cpu", "threads=2", "train=false"}), WEFT_OK);
}

TEST_F(CApi, KnowsAProgramByItsNameOrItsFirstBytes) {
  std::filesystem::rename(path, folder / "model.bin");
  EXPECT_THAT(CModel(folder / "model.bin").run(x).toVector<float>(), Each(6));
  EXPECT_THAT(loading(path), failsWith(WEFT_NOT_FOUND, "model.weft"));
  EXPECT_THAT(loading(folder / "a.onnx"), failsWith(WEFT_NOT_FOUND, "a.onnx"));
  writeFile(path, "text");
  EXPECT_THAT(loading(path),
              failsWith(WEFT_INVALID_ARGUMENT, "not a compiled .weft"));
}

TEST_F(CApi, VariablesAreCopiedBothWays) {
  CModel model(path);
  Array scale = filled(10);
  model.set("scale", scale);
  scale.data<float>()[0] = 0;
  model.get("scale").data<float>()[1] = 0;
  EXPECT_THAT(model.run(x).toVector<float>(), Each(10));

  Array longer = Array::zeros({5});
  DLTensor value = viewOf(longer);
  EXPECT_THAT(weft_set_variable(model, "scale", &value),
              failsWith(WEFT_INVALID_ARGUMENT, "'scale' must be f32[4]"));
  EXPECT_THAT(weft_set_variable(model, "scales", &value),
              failsWith(WEFT_NOT_FOUND, "it has 'scale', 'total'"));
}

TEST_F(CApi, AStepOnlyTrainsAndOtherProgramsOnlyRun) {
  DLTensor input = viewOf(x);
  EXPECT_THAT(weft_step(CModel(path), &input, 1, nullptr),
              failsWith(WEFT_UNSUPPORTED, "compile it with --train"));
  saveStep();
  CModel model(path, {"train=true"});
  EXPECT_THAT(model.ports(WEFT_BATCH), ElementsAre("x 1"));
  EXPECT_THAT(model.ports(WEFT_INPUTS), IsEmpty());
  EXPECT_THAT(model.ports(WEFT_OUTPUTS), IsEmpty());
  EXPECT_THAT(weft_run(model, &input, 1, nullptr, 0),
              failsWith(WEFT_UNSUPPORTED, "call weft_step"));

  Array two = Array::full({1}, 2);
  input = viewOf(two);
  EXPECT_EQ(model.step({two}), 6);
  EXPECT_EQ(weft_step(model, &input, 1, nullptr), WEFT_OK);
  EXPECT_EQ(model.get("total").item<float>(), 13);
}

TEST_F(CApi, SavesItsVariablesAsTheyAreNow) {
  CModel model(path);
  std::filesystem::remove(path);
  model.run(x);
  model.save(folder / "later.weft");
  CModel later(folder / "later.weft");
  later.run(x);
  EXPECT_THAT(later.get("total").toVector<float>(), Each(13));

  model.save(folder / "w.safetensors");
  NamedArray total = loadSafetensors(folder / "w.safetensors").arrays.at(1);
  EXPECT_EQ(total.name, "total");
  EXPECT_THAT(total.array.toVector<float>(), Each(7));

  EXPECT_THAT(weft_save(model, (folder / "m.onnx").c_str()),
              failsWith(WEFT_UNSUPPORTED, "is saved as .weft"));
  std::filesystem::create_symlink("/dev/full", folder / "full.weft");
  EXPECT_THAT(weft_save(model, (folder / "full.weft").c_str()),
              failsWith(WEFT_IO_ERROR, "full.weft"));
  EXPECT_THAT(folder.list(),
              ElementsAre("full.weft", "later.weft", "w.safetensors"));
}

TEST_F(CApi, AResultThatNoMemoryCouldHoldIsAnError) {
  proto::Executable executable = handmadeExecutable(4);
  executable.mutable_results(0)->set_shape(0, std::int64_t{1} << 46);
  save(executable);
  EXPECT_THAT(running([](DLTensor &) {}),
              failsWith(WEFT_RESOURCE_EXHAUSTED, "out of memory"));
}

TEST_F(CApi, EachThreadHasItsOwnLastError) {
  loading(folder / "first.weft");
  std::jthread([&] {
    EXPECT_STREQ(weft_last_error(), "");
    EXPECT_THAT(loading(folder / "second.weft"),
                failsWith(WEFT_NOT_FOUND, "second.weft"));
  }).join();
  EXPECT_EQ(loading(path), WEFT_OK);
  EXPECT_THAT(weft_last_error(), testing::HasSubstr("first.weft"));
}

TEST_F(CApi, ALongMessageIsCutShort) {
  loading(path, {std::string(10'000, 'a').c_str()});
  EXPECT_EQ(std::strlen(weft_last_error()), 4095);
}

TEST_F(CApi, ThreadsThatStepLoseNoUpdate) {
  saveStep();
  CModel model(path);
  std::vector<std::jthread> callers(8);
  for (std::jthread &caller : callers)
    caller = std::jthread([&] {
      for (int step = 0; step < 200; ++step)
        model.step({Array::full({1}, 1)});
    });
  callers.clear();
  EXPECT_EQ(model.get("total").item<float>(), 1 + 8 * 200 * 3);
}

TEST_F(CApi, NoRunSeesAVariableThatIsHalfSet) {
  constexpr std::int64_t kSize = 1 << 16;
  proto::Executable executable = handmadeExecutable(kSize);
  executable.mutable_commands()->RemoveLast();
  executable.mutable_arguments(2)->set_role(proto::Value::READ_VARIABLE);
  save(executable, kSize);
  CModel model(path);
  Array twos = Array::full({kSize}, 2), threes = Array::full({kSize}, 3);

  std::atomic<int> runs = 0;
  std::vector<std::jthread> callers(4);
  for (std::jthread &caller : callers)
    caller = std::jthread([&](const std::stop_token &stop) {
      for (; !stop.stop_requested(); ++runs) {
        Array y = model.run(twos);
        EXPECT_EQ(y.data<float>().front(), y.data<float>().back());
      }
    });
  for (int turn = 0; turn < 200 || runs < 200; ++turn)
    model.set("scale", turn % 2 == 0 ? twos : threes);
}

} // namespace
} // namespace weft::test
