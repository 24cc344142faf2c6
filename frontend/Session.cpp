#include "weft/Session.h"

#include "frontend/AtLine.h"
#include "frontend/LocalSession.h"
#include "frontend/Operands.h"
#include "frontend/Trace.h"

namespace weft {

using detail::Node;

Session::Session(const SessionOptions &options)
    : state(std::make_shared<LocalSession>(options)) {}

int Session::threads() const { return state->threads(); }

Sharing sharingOf(const Session &session) {
  return detail::Access::state(session).sharing();
}

static llvm::DenseMap<const Node *, const Array *>
checkFeeds(const std::vector<Feed> &feeds) {
  llvm::DenseMap<const Node *, const Array *> values;
  for (const auto &[placeholder, value] : feeds) {
    const Node &node = nodeOf(placeholder);
    const auto *input = node.as<Node::Input>();
    if (!input || input->isParameter)
      fail(ErrorCode::InvalidArgument,
           "{}this tensor, {}, is fed, but only a placeholder can be; make it "
           "with placeholder",
           prefixOf(node.site.where), node.type.str());
    if (value.dtype() != node.type.dtype ||
        !fits(value.shape(), node.type.shape))
      fail(ErrorCode::InvalidArgument,
           "{}the placeholder \"{}\" is {}, but is fed {}; {}",
           prefixOf(node.site.where), input->name, node.type.str(),
           value.type().str(),
           fits(value.shape(), node.type.shape)
               ? "convert the array with astype"
               : "reshape the array, or make the sizes that vary kUnknown");
    if (!values.try_emplace(&node, &value).second)
      fail(ErrorCode::InvalidArgument,
           "{}the placeholder \"{}\" is fed twice; keep one feed",
           prefixOf(node.site.where), input->name);
  }
  return values;
}

std::vector<Array> Session::run(const std::vector<Feed> &feeds,
                                const std::vector<Tensor> &fetches) const {
  Trace::forbid("run a graph");
  llvm::DenseMap<const Node *, const Array *> fed = checkFeeds(feeds);
  std::vector<Tensor> graph = ancestorsOf(fetches), inputs;
  std::vector<Array> values;
  for (const Tensor &x : graph)
    if (const Array *value = fed.lookup(&nodeOf(x))) {
      inputs.push_back(x);
      values.push_back(*value);
    }
  Step step = state->prepareAndPrint(
      lower(graph, inputs, fetches,
            {.prints = true, .numerics = state->numerics()}),
      typesOf(values));
  return step(values, nullptr);
}

Array Session::eval(const Operand &tensor) const {
  Call call("eval", tensor);
  atLine(call.site().where, [] { Trace::forbid("evaluate a tensor"); });
  return run({}, {tensorOf(tensor)}).front();
}

Variable Session::variable(const Operand &initial, std::string name) const {
  Trace::forbid("compute a variable's first value");
  return Variable(eval(initial), std::move(name),
                  detail::Access::where(initial));
}

} // namespace weft
