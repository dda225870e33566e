#include "gradbench/protocol.h"

#include <chrono>
#include <istream>
#include <nlohmann/json.hpp>
#include <ostream>

#include "gradbench/evals/eval.h"

namespace gradbench {
namespace {

using nlohmann::json;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kDeepestNesting = 8;

void collect(const json& value, std::span<const std::int64_t> shape, const std::string& name,
             std::vector<double>& elements) {
  if (shape.empty() ? !value.is_number() : !value.is_array() || std::ssize(value) != shape.front()) {
    throw std::invalid_argument("'" + name + "' is not a number or a rectangular array of numbers");
  }
  if (shape.empty()) {
    elements.push_back(value.get<double>());
  } else {
    for (const json& part : value) collect(part, shape.subspan(1), name, elements);
  }
}

ct::Array to_array(const json& value, const std::string& name) {
  ct::Shape shape;
  for (const json* part = &value; part->is_array() && shape.size() < kDeepestNesting; part = &part->front()) {
    shape.push_back(std::ssize(*part));
    if (part->empty()) break;
  }
  std::vector<double> elements;
  collect(value, shape, name, elements);
  return ct::copy(ct::view(elements.data(), shape));
}

/// Lists of labels are left out, because no eval computes with them.
void add_fields(const json& object, const std::string& prefix, std::size_t depth, Input& input) {
  for (const auto& [name, field] : object.items()) {
    const bool is_labels = field.is_array() && !field.empty() && field.front().is_string();
    if (field.is_object() && depth < kDeepestNesting) {
      add_fields(field, prefix + name + ".", depth + 1, input);
    } else if (field.is_boolean()) {
      input.fields[prefix + name] = ct::array(field.get<bool>(), ct::f64);
    } else if (!is_labels) {
      input.fields[prefix + name] = to_array(field, prefix + name);
    }
  }
}

Input to_input(const json& value) {
  if (!value.is_object()) return {{{"", to_array(value, "input")}}};
  Input input;
  add_fields(value, "", 0, input);
  return input;
}

template <class T>
json nest(const T*& next, std::span<const std::int64_t> shape) {
  if (shape.empty()) return *next++;
  json list = json::array();
  for (std::int64_t i = 0; i < shape.front(); ++i) list.push_back(nest(next, shape.subspan(1)));
  return list;
}

template <class T>
json nest(const ct::Array& array) {
  const std::vector<T> elements = array.to_vector<T>();
  const T* next = elements.data();
  return nest(next, array.shape());
}

json to_json(const Output& output) {
  json result;
  for (const auto& [pointer, array] : output) {
    result[json::json_pointer(pointer)] = array.dtype() == ct::f64 ? nest<double>(array) : nest<std::int64_t>(array);
  }
  return result;
}

/// How often to run: until both of these are met.
struct Runs {
  double count = 1;
  double seconds = 0;
};

Runs runs_of(const json& input) {
  if (!input.is_object()) return {};
  return {.count = input.value("min_runs", 1.0), .seconds = input.value("min_seconds", 0.0)};
}

struct Answer {
  json fields;
  Clock::duration prepare{};
  std::vector<Clock::duration> runs;
};

void evaluate(const json& message, const ct::CompileOptions& options, Answer& answer) {
  const json& input = message.at("input");
  const Workload work = find_workload(message.at("module"), message.at("function"), to_input(input));
  const Runs wanted = runs_of(input);

  const Clock::time_point start = Clock::now();
  const ct::Executable executable = ct::compile(work.trace(), options);
  answer.prepare = Clock::now() - start;

  const ct::Arrays results = executable.allocate_outputs();
  const ct::Arrays inputs = ct::to_device(work.inputs, options.backend);
  const bool is_on_host = options.backend == "cpu";
  std::chrono::duration<double> total{};
  do {
    const Clock::time_point before = Clock::now();
    executable.run(inputs, results);
    if (!is_on_host) ct::wait_for(results);
    const Clock::duration elapsed = Clock::now() - before;
    answer.runs.push_back(elapsed);
    total += elapsed;
  } while (static_cast<double>(answer.runs.size()) < wanted.count || total.count() < wanted.seconds);
  answer.fields["output"] = to_json(work.report(results));
}

Answer answer_to(const std::string& line, const ct::CompileOptions& options) {
  Answer answer{.fields = {{"id", nullptr}}};
  try {
    const json message = json::parse(line);
    answer.fields["id"] = message.at("id");
    if (message.at("kind") == "define") {
      find_eval(message.at("module"));
    } else if (message.at("kind") == "evaluate") {
      evaluate(message, options, answer);
    } else {
      return answer;
    }
    answer.fields["success"] = true;
  } catch (const std::exception& error) {
    answer.fields["success"] = false;
    answer.fields["error"] = error.what();
    answer.runs.clear();
  }
  return answer;
}

void write_timing(std::ostream& stream, std::string_view name, Clock::duration duration) {
  stream << R"({"name":")" << name << R"(","nanoseconds":)" << std::chrono::nanoseconds(duration).count() << '}';
}

void write(std::ostream& stream, const Answer& answer) {
  std::string text = answer.fields.dump(-1, ' ', false, json::error_handler_t::replace);
  text.pop_back();
  stream << text;
  // A tiny workload runs millions of times, and a JSON object for each would take gigabytes.
  if (!answer.runs.empty()) {
    write_timing(stream << R"(,"timings":[)", "prepare", answer.prepare);
    for (const Clock::duration run : answer.runs) write_timing(stream << ',', "evaluate", run);
    stream << ']';
  }
  stream << "}\n" << std::flush;
}

}  // namespace

void serve(std::istream& messages, std::ostream& answers, const ct::CompileOptions& options) {
  for (std::string line; answers && std::getline(messages, line);) {
    if (line.find_first_not_of(" \t\r") != std::string::npos) write(answers, answer_to(line, options));
  }
}

}  // namespace gradbench
