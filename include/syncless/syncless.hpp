// Every metric, collections, and the sync counter.
#pragma once

#include "syncless/core/metric_collection.hpp"
#include "syncless/diagnostics/sync_counter.hpp"
#include "syncless/metrics/aggregation/aggregates.hpp"
#include "syncless/metrics/aggregation/custom.hpp"
#include "syncless/metrics/aggregation/named_means.hpp"
#include "syncless/metrics/classification/confusion_matrix.hpp"
#include "syncless/metrics/classification/cross_entropy.hpp"
#include "syncless/metrics/classification/multiclass_scores.hpp"
#include "syncless/metrics/regression/errors.hpp"
#include "syncless/metrics/text/perplexity.hpp"
