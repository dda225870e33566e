// Reading the JSON files of a model's folder.
#pragma once

#include <nlohmann/json.hpp>

#include "common/program.h"
#include "files/text.h"
#include "files/whole.h"

namespace generate {

using Json = nlohmann::json;

/// An absent field and a null one mean the same.
inline const Json& field(const Json& object, const char* name) {
  static const Json absent;
  return object.contains(name) ? object[name] : absent;
}

[[noreturn]] inline void unsupported(const std::string& what, const Json& value) {
  throw std::invalid_argument(what + " " + value.dump() + " is not supported");
}

template <class T>
T field_or(const Json& object, const char* name, T fallback) try {
  return field(object, name).is_null() ? std::move(fallback) : object[name].get<T>();
} catch (const Json::type_error&) {
  unsupported(name, object[name]);
}

/// Refuses a field that is given and is not `supported`.
inline void expect(const Json& object, const char* name, const Json& supported) {
  if (field_or(object, name, supported) != supported) unsupported(name, object[name]);
}

/// `convert` of the file's contents. What goes wrong there is a files::BadFile.
template <class T>
T read_json(const std::string& path, T (*convert)(const Json&)) {
  try {
    return convert(Json::parse(files::read_bytes(path)));
  } catch (const Json::exception& error) {
    const std::string message = error.what();  // It begins with a code in brackets.
    throw files::BadFile(path + ":" + message.substr(message.find(']') + 1));
  } catch (const std::invalid_argument& error) {
    throw files::BadFile(path + ": " + error.what());
  }
}

}  // namespace generate
