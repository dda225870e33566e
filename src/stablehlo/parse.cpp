// Operations and regions. Most pretty forms are operands and attributes in some order, then types, so one loop reads
// them; only those with regions have a syntax of their own.
#include "base/check.h"
#include "base/lists.h"
#include "stablehlo/scanner.h"

namespace cotan::stablehlo {
namespace {

class Parser {
 public:
  explicit Parser(const Source& source) : in_(source) {}

  std::vector<Operation> functions() {
    std::vector<Operation> all;
    in_.accept("\xEF\xBB\xBF");
    if (in_.accept("ML\xEFR"))
      in_.refuse("this is MLIR bytecode: save the text instead, as in JAX's lower(...).as_text()");
    while (!in_.at_end()) {
      if (in_.accept("#")) {
        in_.attribute(false);  // An alias, which JAX uses for locations alone.
        if (in_.peek() == '(') in_.skip_brackets();
      } else if (in_.peek() == '{') {
        in_.skip_brackets();  // Resources.
      } else {
        collect(operation(), all);
      }
    }
    return all;
  }

 private:
  static void collect(Operation op, std::vector<Operation>& all) {
    if (op.name == "func.func") return all.push_back(std::move(op));
    if (op.name != "builtin.module" || op.regions.empty()) return;
    for (Operation& inner : op.regions[0].operations) collect(std::move(inner), all);
  }

  Operation operation() {
    Operation op;
    if (in_.peek() == '%') {
      in_.list("=", [&] {
        Definition& result = op.results.emplace_back(Definition{value_name()});
        if (in_.accept(":")) result.count = in_.integer();
      });
    }
    op.place = in_.place();
    if (in_.peek() == '"') {
      op.name = in_.string();
      generic(op);
    } else {
      op.name = in_.word();
      pretty(op);
    }
    in_.skip_location();
    return op;
  }

  void generic(Operation& op) {
    in_.expect("(");
    in_.list(")", [&] { op.operands.push_back(use()); });
    if (in_.peek() == '<') op.attributes.push_back(in_.attribute(false));
    if (in_.accept("(")) in_.list(")", [&] { body(op.regions.emplace_back()); });
    dictionary(op);
    in_.expect(":");
    signature(op);
  }

  void pretty(Operation& op) {
    if (op.name == "module" || op.name == "builtin.module") return module(op);
    if (op.name == "func.func") return function(op);
    if (op.name == "stablehlo.while") return while_loop(op);
    if (op.name == "stablehlo.reduce") return reduce(op);
    if (op.name == "sdy.mesh") {
      in_.expect("@");
      in_.word();
      in_.expect("=");
      in_.skip_brackets();
      return dictionary(op);
    }
    if (op.name == "call" || op.name == "return") op.name = op.name == "call" ? "func.call" : "func.return";
    if (op.name.find('.') == std::string_view::npos)
      in_.refuse(fmt::format("'{:.40}' is not an operation: is this StableHLO text?", op.name));
    while (!in_.accept(":")) {
      in_.skip_location();
      if (in_.peek() == '}') return;
      if (in_.accept("(") || in_.accept(")") || in_.accept(",")) continue;
      if (in_.peek() == '%') {
        op.operands.push_back(use());
        continue;
      }
      Attribute& attribute = op.attributes.emplace_back(in_.attribute(false));
      if (attribute.dense && op.name.ends_with(".constant")) {
        attribute.key = "value";
        return op.types.push_back(attribute.dense->type);
      }
    }
    signature(op);
  }

  void module(Operation& op) {
    op.name = "builtin.module";
    if (in_.peek() == '@') in_.attribute(false);
    if (in_.accept_word("attributes")) dictionary(op);
    body(op.regions.emplace_back());
  }

  void function(Operation& op) {
    if (in_.peek() != '@') op.attributes.push_back({.key = "sym_visibility", .text = in_.word()});
    in_.expect("@");
    op.attributes.push_back({.key = "sym_name", .text = in_.peek() == '"' ? in_.string() : in_.word()});
    Region& region = op.regions.emplace_back();
    parameters(region);
    if (in_.accept("->")) types();
    if (in_.accept_word("attributes")) in_.skip_brackets();
    body(region);
  }

  void while_loop(Operation& op) {
    Region condition;
    in_.expect("(");
    in_.list(")", [&] {
      condition.parameters.push_back(value_name());
      in_.expect("=");
      op.operands.push_back(use());
    });
    if (in_.accept(":")) signature(op);
    if (op.types.size() != op.operands.size()) in_.expected("one type for each value that the loop carries");
    if (in_.accept_word("attributes")) dictionary(op);
    condition.types = op.types;
    for (const char* keyword : {"cond", "do"}) {
      in_.expect(keyword);
      body(op.regions.emplace_back(condition));
    }
  }

  void reduce(Operation& op) {
    std::vector<Use> initial;
    do {
      in_.expect("(");
      op.operands.push_back(use());
      in_.expect("init:");
      initial.push_back(use());
      in_.expect(")");
    } while (in_.accept(","));
    op.operands = joined(op.operands, initial);
    const std::string_view applied = in_.accept_word("applies") ? in_.word() : "";
    in_.expect("across");
    op.attributes.push_back(in_.attribute(false));
    dictionary(op);
    in_.expect(":");
    signature(op);
    op.regions.push_back(applied.empty() ? reducer() : region_that_applies(applied, op));
  }

  /// Its parameters are written in pairs, and passed with all the firsts before all the seconds.
  Region reducer() {
    in_.expect("reducer");
    Region pairs;
    while (in_.peek() == '(') parameters(pairs);
    std::vector<int> order = range(0, pairs.types.size());
    std::ranges::stable_partition(order, [](int i) { return i % 2 == 0; });
    Region region{picked(pairs.parameters, order), picked(pairs.types, order)};
    body(region);
    return region;
  }

  Region region_that_applies(std::string_view name, const Operation& op) {
    if (op.types.size() != 1) in_.refuse("a reduction that applies one operation has one result");
    const Type scalar{op.types[0].dtype, {}};
    // No text can spell these names.
    Region region{{" a", " b"}, {scalar, scalar}};
    region.operations.push_back({name, {{" c"}}, {{" a"}, {" b"}}, {}, {}, {scalar}, op.place});
    region.operations.push_back({.name = "stablehlo.return", .operands = {{" c"}}, .place = op.place});
    return region;
  }

  void body(Region& region) {
    const Scanner::Nested nested(in_);
    in_.expect("{");
    if (in_.accept("^")) {
      in_.word();
      if (in_.peek() == '(') parameters(region);
      in_.expect(":");
    }
    while (!in_.accept("}")) region.operations.push_back(operation());
  }

  void parameters(Region& region) {
    in_.expect("(");
    in_.list(")", [&] {
      region.parameters.push_back(value_name());
      in_.expect(":");
      region.types.push_back(annotated_type());
    });
  }

  /// (operands) -> results, or a list of types that ends with those of the results.
  void signature(Operation& op) {
    if (in_.peek() == '(') {
      in_.skip_brackets();
    } else {
      do {
        op.types.push_back(in_.type());
      } while (in_.accept(","));
    }
    if (in_.accept("->")) {
      op.types = types();
    } else if (op.results.size() == 1 && op.results[0].count == 1 && !op.types.empty()) {
      op.types = {op.types.back()};
    }
  }

  std::vector<Type> types() {
    if (!in_.accept("(")) return {in_.type()};
    std::vector<Type> all;
    in_.list(")", [&] { all.push_back(annotated_type()); });
    return all;
  }

  Type annotated_type() {
    Type type = in_.type();
    if (in_.peek() == '{') in_.skip_brackets();
    in_.skip_location();
    return type;
  }

  void dictionary(Operation& op) {
    if (in_.peek() == '{') op.attributes.push_back(in_.attribute(false));
  }

  std::string_view value_name() {
    in_.expect("%");
    return in_.word();
  }

  Use use() {
    const std::string_view name = value_name();
    return {name, in_.accept("#") ? in_.integer() : 0};
  }

  Scanner in_;
};

}  // namespace

std::vector<Operation> parse_module(const Source& source) { return Parser(source).functions(); }

}  // namespace cotan::stablehlo
