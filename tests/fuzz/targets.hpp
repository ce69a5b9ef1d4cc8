#pragma once

#include <string_view>

/// Uses any bytes as a metric's options, as a checkpoint, or as changes to the tensors inside one.
/// Throws if the library neither works nor refuses them with a message that names the metric.
///
/// The text is a class name, then lines of `option=value`. After an empty line come the bytes of a checkpoint if
/// they begin as one does, and otherwise changes of 12 bytes each: a tensor, what to do, a place and a value.
void fuzz(std::string_view bytes);
