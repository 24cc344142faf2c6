#include "runtime/capi/Handle.h"

#include "runtime/Advice.h"
#include "runtime/DLPack.h"

namespace weft::capi {
namespace {

std::vector<weft_port> inC(const std::vector<OpenPort> &ports) {
  std::vector<weft_port> list;
  for (const auto &[name, dtype, shape] : ports)
    list.push_back({name.c_str(), dtype ? dlpackType(*dtype) : DLDataType{},
                    shape ? static_cast<std::int32_t>(shape->size()) : -1,
                    shape ? shape->data() : nullptr});
  return list;
}

std::string namesOf(const std::vector<OpenPort> &ports) {
  std::vector<std::string> names;
  for (const OpenPort &port : ports)
    names.push_back(fmt::format("'{}'", port.name));
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "));
}

void requireCount(const char *what, const std::vector<OpenPort> &ports,
                  std::size_t given) {
  if (given != ports.size())
    fail(ErrorCode::InvalidArgument,
         "the count of {} is {}, but must be {}: {}", what, given, ports.size(),
         namesOf(ports));
}

Array borrowFor(const OpenPort &port, const DLTensor &tensor) {
  Array array =
      within(fmt::format("'{}'", port.name), [&] { return borrow(tensor); });
  DType dtype = port.dtype.value_or(array.dtype());
  const Shape &shape = port.shape ? *port.shape : array.shape();
  auto fits = [](std::int64_t wanted, std::int64_t given) {
    return wanted == kUnknown || wanted == given;
  };
  if (dtype != array.dtype() || !std::ranges::equal(shape, array.shape(), fits))
    fail(ErrorCode::InvalidArgument, "'{}' must be {}, but is {}", port.name,
         ArrayType{dtype, shape}.str(), array.type().str());
  return array;
}

std::vector<Array> borrowFor(const std::vector<OpenPort> &ports,
                             std::span<const DLTensor> tensors) {
  requireCount("tensors", ports, tensors.size());
  std::vector<Array> arrays;
  arrays.reserve(ports.size());
  for (std::size_t i = 0; i < ports.size(); ++i)
    arrays.push_back(borrowFor(ports[i], tensors[i]));
  return arrays;
}

} // namespace

Handle::Handle(std::unique_ptr<Model> opened)
    : model(std::move(opened)),
      lists{inC(model->inputs), inC(model->outputs), inC(model->batch),
            inC(model->variables)} {}

const std::vector<weft_port> &Handle::ports(weft_list list) const {
  if (list < 0 || list >= std::ssize(lists))
    fail(ErrorCode::InvalidArgument,
         "there is no list {}; give WEFT_INPUTS, WEFT_OUTPUTS, WEFT_BATCH or "
         "WEFT_VARIABLES",
         list);
  return lists[list];
}

std::shared_lock<std::shared_mutex> Handle::share() {
  std::scoped_lock turn(turnstile);
  return std::shared_lock(inUse);
}

std::unique_lock<std::shared_mutex> Handle::takeAlone() {
  std::scoped_lock turn(turnstile);
  return std::unique_lock(inUse);
}

std::vector<Array> Handle::run(std::span<const DLTensor> inputs,
                               std::size_t outputCount) {
  if (!model->canRun)
    fail(ErrorCode::Unsupported,
         "the model is a compiled training step; call weft_step, or compile it "
         "without --train");
  std::vector<Array> arrays = borrowFor(model->inputs, inputs);
  requireCount("outputs", model->outputs, outputCount);
  auto lock = share();
  return model->run(arrays);
}

float Handle::step(std::span<const DLTensor> batch) {
  if (!model->canStep)
    fail(ErrorCode::Unsupported,
         "the model is only for running; load it with the option train=true, "
         "or compile it with --train");
  std::vector<Array> arrays = borrowFor(model->batch, batch);
  auto lock = takeAlone();
  return model->step(arrays);
}

std::size_t Handle::findVariable(std::string_view name) const {
  auto found = std::ranges::find(model->variables, name, &OpenPort::name);
  if (found == model->variables.end())
    fail(ErrorCode::NotFound, "the model has no variable '{}'; it has {}", name,
         namesOf(model->variables));
  return found - model->variables.begin();
}

Array Handle::variable(std::string_view name) {
  std::size_t index = findVariable(name);
  auto lock = share();
  return model->variable(index);
}

void Handle::setVariable(std::string_view name, const DLTensor &value) {
  std::size_t index = findVariable(name);
  Array array = borrowFor(model->variables[index], value);
  auto lock = takeAlone();
  model->setVariable(index, array);
}

void Handle::save(const std::filesystem::path &path) {
  auto lock = takeAlone();
  model->save(path);
}

} // namespace weft::capi
