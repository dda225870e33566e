// Arrays as text.
#include <ostream>

#include "array/array_data.h"

namespace cotan {

std::string to_string(const Array& array) {
  if (!array.has_value()) return "<no array>";
  if (array.is_symbolic()) return "<symbolic " + detail::describe(array) + ">";
  return to_string(detail::tensor_of(array)) + " : " + detail::describe(array);
}

std::ostream& operator<<(std::ostream& stream, const Array& array) { return stream << to_string(array); }

}  // namespace cotan
