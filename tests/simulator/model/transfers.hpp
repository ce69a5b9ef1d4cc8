// Keeps the host away from pinned memory that a device may still be using. The target of a download is closed, and the
// source of an upload is read-only, until the host has learnt that the transfer is done.
#pragma once

#include "model/memory.hpp"
#include "model/progress.hpp"

namespace simulator {

/// Protects the pages of pinned memory that some work accesses.
void begin_transfer(const Access& access, Step step);

/// Opens the pages of the transfers that are done.
void finish_transfers(const Progress& done);

/// Judges a host access that a protected page has stopped, and opens the page so that the access can be repeated. It is
/// no fault if it only shares the page with a transfer. Returns false if no transfer protects the page.
bool judge_host_access(const Access& access);

}  // namespace simulator
