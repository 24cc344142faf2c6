#include "frontend/Call.h"

#include "frontend/Graph.h"

namespace weft {

using detail::Access;
using detail::Node;

static thread_local const Call *outermostCall = nullptr;

std::string CallSite::sentence(std::string_view predicate) const {
  return fmt::format("{}{} {}", prefixOf(where), function, predicate);
}

Call::Call(std::string_view function, SourceLocation where)
    : callSite{function, where} {
  if (!outermostCall)
    outermostCall = this;
}

Call::~Call() {
  if (outermostCall == this)
    outermostCall = nullptr;
}

const Call &Call::outermost() {
  if (!outermostCall)
    fail(ErrorCode::Internal, "a bug in Weft: a graph grew outside any call");
  return *outermostCall;
}

SourceLocation Call::placeOf(const Operand &operand) {
  return Access::where(operand);
}

static std::string noteOn(const Operand &operand) {
  const auto *tensor = std::get_if<Tensor>(&Access::term(operand));
  const auto *read = tensor ? nodeOf(*tensor).as<Node::Read>() : nullptr;
  if (!read || read->isConstant)
    return "";
  SourceLocation origin = Access::state(read->variable).origin;
  if (userFile(origin).empty())
    return "";
  return fmt::format("\n{}note: {} is the variable \"{}\", created here",
                     prefixOf(origin), tensor->type().str(),
                     read->variable.name());
}

void Call::raise(std::string message) const {
  for (const Operand *operand : operands)
    message += noteOn(*operand);
  throw Error(ErrorCode::InvalidArgument, message);
}

std::string_view userFile(SourceLocation where) {
  std::string_view self = SourceLocation::current().file_name();
  std::string_view folder = self.substr(0, self.rfind('/') + 1);
  std::string_view path = where.file_name();
  if (path.starts_with(folder))
    for (const char *own : {"board/", "export/", "foreign/", "import/", "nn/",
                            "onnx/", "ops/", "saved/", "tensorflow/"})
      if (path.substr(folder.size()).starts_with(own))
        return "";
  return path.substr(path.rfind('/') + 1);
}

std::string prefixOf(SourceLocation where) {
  std::string_view file = userFile(where);
  return file.empty() ? "" : fmt::format("{}:{}: ", file, where.line());
}

} // namespace weft
