// Precompiled.
#pragma once

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <ATen/record_function.h>

#include <nlohmann/json.hpp>

// libtorch's logging defines CHECK too.
#undef CHECK
#include <doctest/doctest.h>
